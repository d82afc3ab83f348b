//! One method of a contract, and the rules for its signature.

use heck::ToUpperCamelCase;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{FnArg, Ident, PatType, ReceiverKind, ReturnType, Safety, Signature, TraitItemFn, Type};

use super::types;
use crate::options::{Options, Site};
use crate::problems::Problems;

/// The shape of a method, for error messages.
pub(super) const EXAMPLE: &str =
    "`async fn get(&self, context: Context, request: Request) -> Result<Reply, HandlerError>;`";

/// It is complete only if reading it reported no problem.
pub(super) struct Method<'a> {
    pub function: &'a TraitItemFn,
    pub name: String,
    pub options: Options,
    pub payload: Option<&'a PatType>,
    pub kind: Kind<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    /// The caller waits for a value of this type.
    Request(&'a Type),
    /// The caller waits for `{}`.
    Acknowledged,
    /// The caller does not wait for the handler.
    Command,
    /// The caller reads items of this type.
    Stream(&'a Type),
}

impl<'a> Method<'a> {
    pub fn read(function: &'a TraitItemFn, problems: &mut Problems) -> Self {
        let signature = &function.sig;
        let options = Options::from_attributes(&Site::METHOD, &function.attrs, problems);
        check_declaration(function, problems);
        check_receiver(signature, problems);
        let (payload, item) = read_parameters(signature, problems);
        let kind = match (read_reply(signature, problems), &options.acknowledged) {
            (Some(reply), None) => Kind::Request(reply),
            (Some(reply), Some(flag)) => {
                problems.report(
                    flag,
                    "a method that returns a value is always answered; remove `acknowledged`, or return `Result<(), _>`",
                );
                Kind::Request(reply)
            }
            (None, Some(_)) => Kind::Acknowledged,
            (None, None) => Kind::Command,
        };
        let kind = item.map_or(kind, |item| stream(item, kind, &options, problems));
        if let (None, Some(hint)) = (&options.tool, options.hints.first()) {
            problems.report(
                hint,
                "only a tool takes this hint; add `tool`, or remove it",
            );
        }
        let name = match &options.name {
            Some(name) => name.value(),
            None => signature.ident.unraw().to_string().to_upper_camel_case(),
        };
        Self {
            function,
            name,
            options,
            payload,
            kind,
        }
    }

    pub fn ident(&self) -> &Ident {
        &self.function.sig.ident
    }

    /// The type of the reply's body. A command has none, and what its handler yields is dropped.
    pub fn reply_body(&self) -> TokenStream {
        match self.kind {
            Kind::Request(reply) => reply.to_token_stream(),
            Kind::Acknowledged | Kind::Command | Kind::Stream(_) => quote!(::busproof::Empty),
        }
    }
}

/// The kind of a method that takes `Items`, and would be of the kind `otherwise` without them.
fn stream<'a>(
    item: &'a Type,
    otherwise: Kind,
    options: &Options,
    problems: &mut Problems,
) -> Kind<'a> {
    types::check_sendable(item, "stream's item", problems);
    if let Kind::Request(reply) = otherwise {
        problems.report(
            reply,
            "a method that takes `Items` is a stream, whose reply is those; return `Result<(), _>`, or take a payload of that name under an alias",
        );
    } else if let Some(flag) = &options.acknowledged {
        problems.report(flag, "a stream is always answered; remove `acknowledged`");
    }
    if let Some((flag, _)) = &options.tool {
        problems.report(
            flag,
            "a tool has one result, so a stream cannot be one; remove `tool`",
        );
    }
    Kind::Stream(item)
}

fn check_declaration(function: &TraitItemFn, problems: &mut Problems) {
    let signature = &function.sig;
    for attribute in &function.attrs {
        if attribute.path().is_ident("cfg") {
            problems.report(
                attribute,
                "a contract has the same methods in every build; move this method to a contract of its own, under the `cfg`",
            );
        }
    }
    if signature.asyncness.is_none() {
        problems.report(
            signature.fn_token,
            "a contract method is asynchronous; write `async fn`",
        );
    }
    if let Safety::Unsafe(token) = signature.safety {
        problems.report(
            token,
            "a contract method cannot be `unsafe`; remove the keyword",
        );
    }
    problems.forbid_generics(
        &signature.generics,
        "a contract method cannot be generic, as both sides must agree on its types; use concrete, owned ones",
    );
    if let Some(body) = &function.default {
        problems.report(
            body,
            "a contract method has no default body; end it with `;`, and move the body to the `impl`",
        );
    }
}

fn check_receiver(signature: &Signature, problems: &mut Problems) {
    match signature.inputs.first() {
        Some(FnArg::Receiver(receiver)) => {
            if !matches!(receiver.kind, ReceiverKind::Reference(_, _, None)) {
                problems.report(
                    receiver,
                    "calls share one server and run at the same time; take `&self`, and keep what changes behind a lock",
                );
            }
        }
        _ => problems.report(
            &signature.ident,
            "this method has no receiver; add `&self` as its first parameter",
        ),
    }
}

/// Checks what follows the receiver, and returns the payload and the type of a stream's items.
fn read_parameters<'a>(
    signature: &'a Signature,
    problems: &mut Problems,
) -> (Option<&'a PatType>, Option<&'a Type>) {
    let parameters = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(parameter) => Some(parameter),
        FnArg::Receiver(_) => None,
    });
    let mut parameters: Vec<_> = parameters.collect();
    match parameters
        .iter()
        .position(|parameter| types::is_context(&parameter.ty))
    {
        Some(place) => {
            let context = parameters.remove(place);
            if place > 0 {
                problems.report(
                    context,
                    "the context comes before the payload; move it to just after `&self`",
                );
            }
            if let Type::Reference(reference) = types::bare(&context.ty) {
                problems.report(reference, "the context is passed by value; write `Context`");
            }
        }
        None => problems.report(
            &signature.ident,
            "this method takes no context; add `context: busproof::Context` after `&self`",
        ),
    }
    let item = parameters.last().and_then(|last| types::item_of(&last.ty));
    parameters.truncate(parameters.len() - usize::from(item.is_some()));
    if let Some(second) = parameters.get(1) {
        problems.report(
            second,
            "a method takes at most one payload; gather its parameters in a struct, and put any `Items` last",
        );
    }
    for parameter in &parameters {
        types::check_sendable(&parameter.ty, "payload", problems);
    }
    (parameters.first().copied(), item)
}

/// Checks the return type, and returns the `T` of its `Result` unless that is `()`.
fn read_reply<'a>(signature: &'a Signature, problems: &mut Problems) -> Option<&'a Type> {
    const NOT_A_RESULT: &str = "a contract method returns a `Result`; write `-> Result<Reply, HandlerError>`, or `-> Result<(), HandlerError>` for no reply";
    const STREAM: &str = "a method cannot return `impl Trait`; return a concrete reply, or for a stream take `items: Items<Item>` last and return `Result<(), HandlerError>`";

    let ReturnType::Type(_, output) = &signature.output else {
        problems.report(&signature.ident, NOT_A_RESULT);
        return None;
    };
    let success = types::success_of(output);
    match (types::bare(success.unwrap_or(output)), success) {
        (opaque @ Type::ImplTrait(_), _) => problems.report(opaque, STREAM),
        (_, None) => problems.report(output, NOT_A_RESULT),
        (Type::Tuple(tuple), _) if tuple.elems.is_empty() => {}
        (_, Some(reply)) => {
            types::check_sendable(reply, "reply", problems);
            return Some(reply);
        }
    }
    None
}
