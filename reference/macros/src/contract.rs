//! `#[contract]`: reads the trait, then writes it back with a client and a server.

mod client;
mod method;
mod server;
mod types;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Ident, ItemTrait, ReturnType, TraitItem, TraitItemFn, parse_quote};

use self::method::Method;
use crate::options::{Options, Site};
use crate::problems::Problems;

/// A trait, as it appears on the wire.
struct Contract<'a> {
    item: &'a ItemTrait,
    name: String,
    options: Options,
    /// The client and the server know a method by its place here.
    methods: Vec<Method<'a>>,
    client: Ident,
    server: Ident,
}

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let item = match parse_trait(item.clone()) {
        Ok(item) => item,
        Err(error) => return TokenStream::from_iter([error.into_compile_error(), item]),
    };
    let mut problems = Problems::default();
    let contract = Contract::read(options, &item, &mut problems);
    if !problems.is_empty() {
        // After an error here the compiler does not complain of the missing client and server. The
        // trait stays for editors, unless it has a member that is not valid Rust.
        let invalid = |member| matches!(member, &TraitItem::Verbatim(_));
        let definition = (!item.items.iter().any(invalid)).then(|| without_options(&item));
        return quote!(#problems #definition);
    }
    let definition = with_send_futures(without_options(&item));
    let client = client::generate(&contract);
    let server = server::generate(&contract);
    quote!(#definition #client #server)
}

fn parse_trait(item: TokenStream) -> syn::Result<ItemTrait> {
    match syn::parse2(item)? {
        syn::Item::Trait(item) => Ok(item),
        _ => Err(syn::Error::new(
            Span::call_site(),
            "only a trait can be a contract; move `#[contract]` to the trait that declares the methods",
        )),
    }
}

impl<'a> Contract<'a> {
    fn read(options: TokenStream, item: &'a ItemTrait, problems: &mut Problems) -> Self {
        let options = Options::from_list(&Site::CONTRACT, options, problems);
        if let Some(token) = item.unsafety {
            problems.report(token, "a contract cannot be `unsafe`; remove the keyword");
        }
        problems.forbid_generics(
            &item.generics,
            "a contract cannot be generic, as both sides must agree on its types; name them in its methods",
        );
        if item.items.is_empty() {
            problems.report(
                &item.ident,
                format!(
                    "a contract needs a method; add one such as {}",
                    method::EXAMPLE
                ),
            );
        }
        Self {
            item,
            name: options.name_or(&item.ident),
            options,
            methods: read_methods(item, problems),
            client: format_ident!("{}Client", item.ident),
            server: format_ident!("{}Server", item.ident),
        }
    }
}

fn read_methods<'a>(item: &'a ItemTrait, problems: &mut Problems) -> Vec<Method<'a>> {
    let mut methods = Vec::<Method>::new();
    for member in &item.items {
        let TraitItem::Fn(function) = member else {
            report_stray(member, problems);
            continue;
        };
        let method = Method::read(function, problems);
        if let Some(earlier) = methods.iter().find(|earlier| earlier.name == method.name) {
            let message = format!(
                "`{}` already has the wire name `{}`; choose another with `#[operation(name = \"..\")]`",
                earlier.ident(),
                method.name,
            );
            match &method.options.name {
                Some(name) => problems.report(name, message),
                None => problems.report(method.ident(), message),
            }
        }
        methods.push(method);
    }
    methods
}

fn report_stray(member: &TraitItem, problems: &mut Problems) {
    match member {
        TraitItem::Const(constant) => problems.report(
            &constant.ident,
            "a contract holds only methods; move this constant out of the trait",
        ),
        TraitItem::Type(alias) => problems.report(
            &alias.ident,
            "a contract holds only methods; remove this type, and name a concrete one where it is used",
        ),
        other => problems.report(
            other,
            format!("a contract holds only plain methods, without `pub` or macros; write each as {}", method::EXAMPLE),
        ),
    }
}

fn functions(item: &mut ItemTrait) -> impl Iterator<Item = &mut TraitItemFn> {
    item.items.iter_mut().filter_map(|member| match member {
        TraitItem::Fn(function) => Some(function),
        _ => None,
    })
}

/// The compiler does not know `#[operation]`.
fn without_options(item: &ItemTrait) -> ItemTrait {
    let mut item = item.clone();
    for function in functions(&mut item) {
        function
            .attrs
            .retain(|attribute| !Site::METHOD.owns(attribute));
    }
    item
}

/// Handlers run on any thread, which an `async fn` in a trait cannot promise. An implementation
/// may still be written as one.
fn with_send_futures(mut item: ItemTrait) -> ItemTrait {
    item.supertraits.push(parse_quote!(::core::marker::Send));
    item.supertraits.push(parse_quote!(::core::marker::Sync));
    item.supertraits.push(parse_quote!('static));
    for TraitItemFn { sig, .. } in functions(&mut item) {
        if let ReturnType::Type(_, output) = &mut sig.output {
            sig.asyncness = None;
            **output =
                parse_quote!(impl ::core::future::Future<Output = #output> + ::core::marker::Send);
        }
    }
    item
}
