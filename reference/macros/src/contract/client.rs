//! Writes the client of a contract.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Pat, PatType};

use super::Contract;
use super::method::{Kind, Method};
use crate::options::require;

pub(super) fn generate(contract: &Contract) -> TokenStream {
    let Contract {
        item,
        client,
        methods,
        ..
    } = contract;
    let visibility = &item.vis;
    let summary = format!("Calls the [`{}`] contract.", item.ident.unraw());
    let calls = methods
        .iter()
        .enumerate()
        .map(|(index, method)| call(contract, index, method));
    let operations = methods.iter().map(|method| operation(contract, method));
    quote! {
        #[doc = #summary]
        ///
        /// Declare it with `BusBuilder::calls`, and get it from `Bus::client` or, in a handler,
        /// from `Context::client`. Cheap to clone.
        #[derive(::core::clone::Clone)]
        #[allow(dead_code)]
        #visibility struct #client {
            caller: ::busproof::Caller,
        }

        // The names and the types are the contract's, and a program need not call every method.
        #[allow(dead_code, clippy::ptr_arg, clippy::new_ret_no_self, clippy::wrong_self_convention)]
        impl #client {
            #(#calls)*
        }

        impl ::busproof::Client for #client {
            fn operations() -> ::std::vec::Vec<::busproof::Operation> {
                ::std::vec![#(#operations),*]
            }

            fn from_caller(caller: ::busproof::Caller) -> Self {
                Self { caller }
            }

            fn caller(&self) -> &::busproof::Caller {
                &self.caller
            }
        }

        impl ::core::fmt::Debug for #client {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.debug_struct(::core::stringify!(#client)).finish_non_exhaustive()
            }
        }
    }
}

/// The client's method for the operation at `index`.
fn call(contract: &Contract, index: usize, method: &Method) -> TokenStream {
    let (parameter, payload, payload_type) = match method.payload {
        Some(payload @ PatType { ty, .. }) => {
            let name = parameter_name(payload);
            (Some(quote!(#name: &#ty)), name, ty.to_token_stream())
        }
        None => (None, quote!(&::busproof::Empty {}), quote!(_)),
    };
    let reply_body = method.reply_body();
    let arguments = quote!(&self.caller, #index, #payload);
    let request = quote! {
        ::busproof::macro_support::request::<#payload_type, #reply_body>(#arguments).await
    };
    let send = quote!(::busproof::macro_support::send::<#payload_type>(#arguments).await);
    let (reply, body) = match method.kind {
        Kind::Request(reply) => (reply.to_token_stream(), request),
        Kind::Acknowledged => (quote!(()), quote!(#request.map(|_| ()))),
        Kind::Command => (quote!(()), send),
        Kind::Stream(item) => (
            quote!(::busproof::ItemStream<#item>),
            quote!(::busproof::macro_support::stream::<#payload_type, #item>(#arguments).await),
        ),
    };
    let documentation = documentation(contract, method);
    let (visibility, ident) = (&contract.item.vis, method.ident());
    quote! {
        #documentation
        #visibility async fn #ident(&self, #parameter) -> ::core::result::Result<#reply, ::busproof::Error> {
            #body
        }
    }
}

fn parameter_name(payload: &PatType) -> TokenStream {
    match &*payload.pat {
        Pat::Ident(binding) => binding.ident.to_token_stream(),
        _ => quote!(payload),
    }
}

/// The method's own documentation and deprecation. One that has no documentation gets a line.
fn documentation(contract: &Contract, method: &Method) -> TokenStream {
    let named = |name| {
        let attributes = method.function.attrs.iter();
        attributes.filter(move |attribute: &&Attribute| attribute.path().is_ident(name))
    };
    let carried = named("doc").chain(named("deprecated"));
    let fallback = named("doc").next().is_none().then(|| {
        let line = format!("Calls `{}.{}`.", contract.name, method.name);
        quote!(#[doc = #line])
    });
    quote!(#fallback #(#carried)*)
}

/// An expression for the method's `Operation`.
fn operation(contract: &Contract, method: &Method) -> TokenStream {
    let (contract_name, name) = (&contract.name, &method.name);
    let (shared, own) = (&contract.options, &method.options);
    let constructor = match method.kind {
        Kind::Request(_) | Kind::Acknowledged => quote!(request),
        Kind::Command => quote!(command),
        Kind::Stream(_) => quote!(stream),
    };
    let channel = match (&own.channel, &shared.channel) {
        (Some(channel), _) => Some(quote!(.on(#channel))),
        (None, Some(prefix)) => Some(quote! {
            .on(&::busproof::wire::naming::method_channel(
                #contract_name,
                ::core::option::Option::Some(#prefix),
                #name,
            ))
        }),
        (None, None) => None,
    };
    let idempotent = shared.idempotent.is_some() || own.idempotent.is_some();
    let idempotent = idempotent.then(|| quote!(.idempotent()));
    let permissions = require(shared.permissions.iter().chain(&own.permissions));
    let mark = shared.default_name_mark().or(own.default_name_mark());
    let tool = tool(method);
    quote! {
        ::busproof::Operation::#constructor(#contract_name, #name)
            #channel #idempotent #permissions #mark #tool
    }
}

/// A call on the method's `Operation` that makes it a tool, if it is marked as one.
fn tool(method: &Method) -> Option<TokenStream> {
    let name = method.options.tool.as_ref()?.1.iter();
    let payload = method.payload.map(|payload| payload.ty.to_token_stream());
    let (payload, reply) = (
        payload.unwrap_or(quote!(::busproof::Empty)),
        method.reply_body(),
    );
    let attributes = method.function.attrs.iter();
    let lines = attributes.filter(|attribute| attribute.path().is_ident("doc"));
    let lines = lines.filter_map(|line| Some(&line.meta.require_name_value().ok()?.value));
    let hints = &method.options.hints;
    Some(quote! {
        .as_tool({
            let mut tool = ::busproof::Tool::new::<#payload, #reply>();
            tool.description = ::busproof::macro_support::description(&[#(#lines),*]);
            #(tool.name = ::core::option::Option::Some(::core::convert::From::from(#name));)*
            #(tool.#hints = true;)*
            tool
        })
    })
}
