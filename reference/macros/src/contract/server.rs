//! Writes the server of a contract.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{PatType, ReturnType};

use super::Contract;
use super::method::{Kind, Method};

pub(super) fn generate(contract: &Contract) -> TokenStream {
    let Contract {
        item,
        client,
        server,
        methods,
        ..
    } = contract;
    let (visibility, ident) = (&item.vis, &item.ident);
    let summary = format!(
        "Serves an implementation of the [`{}`] contract.",
        ident.unraw()
    );
    let endpoints = methods
        .iter()
        .enumerate()
        .map(|(index, method)| endpoint(contract, index, method));
    quote! {
        #[doc = #summary]
        ///
        /// Pass it to `BusBuilder::serve`. Clones share the implementation, so that one instance
        /// can be served on several transports.
        #[allow(dead_code)]
        #visibility struct #server<T> {
            service: ::std::sync::Arc<T>,
        }

        #[allow(dead_code)]
        impl<T: #ident> #server<T> {
            /// Serves `service`.
            #visibility fn new(service: T) -> Self {
                Self::from_arc(::std::sync::Arc::new(service))
            }

            /// Serves an implementation that is also used elsewhere.
            #visibility fn from_arc(service: ::std::sync::Arc<T>) -> Self {
                Self { service }
            }
        }

        // Here `T` would hide a payload type of that name.
        #[allow(deprecated)]
        impl<__Service: #ident> ::busproof::Service for #server<__Service> {
            fn endpoints(self) -> ::std::vec::Vec<::busproof::Endpoint> {
                let operations = <#client as ::busproof::Client>::operations();
                ::std::vec![#(#endpoints),*]
            }
        }

        impl<T> ::core::clone::Clone for #server<T> {
            fn clone(&self) -> Self {
                Self { service: ::core::clone::Clone::clone(&self.service) }
            }
        }

        impl<T> ::core::fmt::Debug for #server<T> {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.debug_struct(::core::stringify!(#server)).finish_non_exhaustive()
            }
        }
    }
}

/// An expression for the `Endpoint` of the operation at `index`.
fn endpoint(contract: &Contract, index: usize, method: &Method) -> TokenStream {
    let reply_body = method.reply_body();
    let (constructor, payload) = match method.payload {
        Some(PatType { ty, .. }) => (
            quote!(endpoint::<#ty, #reply_body, _, _>),
            Some(quote!(payload,)),
        ),
        None => (quote!(endpoint_without_payload::<#reply_body, _, _>), None),
    };
    let acknowledge = match method.kind {
        Kind::Request(_) => None,
        Kind::Acknowledged | Kind::Command | Kind::Stream(_) => {
            Some(quote!(.map(|()| ::busproof::Empty {})))
        }
    };
    let (make_items, items) = match method.kind {
        Kind::Stream(item) => (
            Some(quote!(let items = ::busproof::macro_support::items::<#item>(&context);)),
            Some(quote!(items)),
        ),
        _ => (None, None),
    };
    // If the context or the error is of the wrong type, the compiler points at the signature.
    let signature = &method.function.sig;
    let context = quote_spanned!(at(&signature.inputs.iter().nth(1))=> context);
    let output = match &signature.output {
        ReturnType::Type(_, output) => Some(output),
        ReturnType::Default => None,
    };
    let returned = quote_spanned!(at(&output)=> returned);
    let (contract, ident) = (&contract.item.ident, method.ident());
    quote! {
        ::busproof::macro_support::#constructor(
            ::core::clone::Clone::clone(&operations[#index]),
            ::core::clone::Clone::clone(&self.service),
            |service, context, #payload| async move {
                #make_items
                let returned = <__Service as #contract>::#ident(&*service, #context, #payload #items).await;
                ::busproof::macro_support::outcome(#returned) #acknowledge
            },
        )
    }
}

/// A span that is shown at `tokens`, and resolves names as the rest of the output does.
fn at(tokens: &impl Spanned) -> Span {
    Span::call_site().located_at(tokens.span())
}
