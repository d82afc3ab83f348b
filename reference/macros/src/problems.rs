//! The mistakes in one item, kept so that they are reported together.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Generics;

#[derive(Default)]
pub(crate) struct Problems(Vec<syn::Error>);

impl Problems {
    /// Records a mistake at `tokens`. The message says what is wrong, then what to write.
    pub fn report(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    /// The value, if there is one. Otherwise the error is recorded.
    pub fn check<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.extend(error)).ok()
    }

    /// Records one mistake if there are generic parameters or a `where` clause.
    pub fn forbid_generics(&mut self, generics: &Generics, message: &str) {
        if !generics.params.is_empty() {
            self.report(generics, message);
        } else if let Some(clause) = &generics.where_clause {
            self.report(
                clause.where_token,
                "a `where` clause is not supported here; remove it",
            );
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// A `compile_error!` for each mistake, in the order in which they were found.
impl ToTokens for Problems {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(syn::Error::to_compile_error));
    }
}
