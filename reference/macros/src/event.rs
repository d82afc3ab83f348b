//! `#[derive(Event)]`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Fields, parse_quote};

use crate::options::{Options, Site, require};
use crate::problems::Problems;

/// The trait is implemented in spite of any mistakes, so that its uses do not fail as well.
pub(crate) fn expand(item: &DeriveInput) -> TokenStream {
    let mut problems = Problems::default();
    let options = Options::from_attributes(&Site::EVENT, &item.attrs, &mut problems);
    problems.forbid_generics(
        &item.generics,
        "an event cannot be generic, as its wire name stands for one type; use concrete, owned fields",
    );
    let key = match &item.data {
        Data::Struct(data) => key_method(&data.fields, &mut problems),
        Data::Enum(data) => {
            forbid_options_in_variants(data, &mut problems);
            None
        }
        Data::Union(data) => {
            problems.report(
                data.union_token,
                "a union cannot be an event; use a struct or an enum",
            );
            None
        }
    };

    let mut generics = item.generics.clone();
    if !generics.params.is_empty() {
        let bound = parse_quote! {
            Self: ::busproof::macro_support::Readable + ::busproof::macro_support::Writable
        };
        generics.make_where_clause().predicates.push(bound);
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let ident = &item.ident;
    let name = options.name_or(ident);
    let channel = options.channel.iter();
    let permissions = require(&options.permissions);
    let mark = options.default_name_mark();
    quote! {
        #problems

        #[automatically_derived]
        impl #parameters ::busproof::Event for #ident #arguments #bounds {
            fn operation() -> ::busproof::Operation {
                ::busproof::Operation::event(#name) #(.on(#channel))* #permissions #mark
            }

            #key
        }
    }
}

/// `Event::key`, if a field is marked as the key.
fn key_method(fields: &Fields, problems: &mut Problems) -> Option<TokenStream> {
    let mut key = None;
    for (field, member) in fields.iter().zip(fields.members()) {
        match Options::from_attributes(&Site::FIELD, &field.attrs, problems).key {
            Some(flag) if key.is_some() => problems.report(
                flag,
                "an event has at most one key; remove this one, or join the two in one field",
            ),
            Some(_) => key = Some((member, field.ty.span())),
            None => {}
        }
    }
    let (member, place) = key?;
    // A missing `Display` is then reported at the field's type.
    let text = quote_spanned! {Span::call_site().located_at(place)=>
        ::std::string::ToString::to_string(&self.#member)
    };
    Some(quote! {
        fn key(&self) -> ::core::option::Option<::std::string::String> {
            ::core::option::Option::Some(#text)
        }
    })
}

fn forbid_options_in_variants(data: &DataEnum, problems: &mut Problems) {
    let attributes = data.variants.iter().flat_map(|variant| {
        let on_fields = variant.fields.iter().flat_map(|field| &field.attrs);
        variant.attrs.iter().chain(on_fields)
    });
    for attribute in attributes.filter(|attribute| Site::EVENT.owns(attribute)) {
        problems.report(
            attribute,
            "variants take no options; put them on the enum, or for a key wrap the enum in a struct",
        );
    }
}
