//! What can be told about a type from how it is written. A macro cannot resolve names.

use syn::{GenericArgument, PathArguments, PathSegment, Type};

use crate::problems::Problems;

/// The type inside any parentheses, and inside the invisible ones that `macro_rules!` adds.
pub(super) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        other => other,
    }
}

/// Whether it is meant as the context. The suffix admits an import such as `Context as BusContext`.
pub(super) fn is_context(ty: &Type) -> bool {
    match bare(ty) {
        Type::Reference(reference) => is_context(&reference.elem),
        other => name_ending_in("Context", other).is_some(),
    }
}

/// The `T` of `Result<T, E>`, or of an alias such as `Result<T>` or `ShopResult<T>`.
pub(super) fn success_of(ty: &Type) -> Option<&Type> {
    match arguments(name_ending_in("Result", ty)?).next()? {
        GenericArgument::Type(success) => Some(success),
        _ => None,
    }
}

/// The `T` of `Items<T>`.
pub(super) fn item_of(ty: &Type) -> Option<&Type> {
    let name = name_ending_in("Items", ty).filter(|name| name.ident == "Items");
    match arguments(name?).next()? {
        GenericArgument::Type(item) => Some(item),
        _ => None,
    }
}

/// Reports the parts of a payload or a reply that the other side could not build from JSON.
pub(super) fn check_sendable(ty: &Type, role: &str, problems: &mut Problems) {
    let borrowed = || {
        format!(
            "a {role} owns its data; use an owned type, such as `String` for `&str` or `T` for `&T`"
        )
    };
    let not_concrete =
        || format!("both sides must know the type of a {role}; name a concrete type");
    match bare(ty) {
        Type::Reference(reference) => problems.report(reference, borrowed()),
        Type::ImplTrait(opaque) => problems.report(opaque, not_concrete()),
        Type::Array(array) => check_sendable(&array.elem, role, problems),
        Type::Slice(slice) => check_sendable(&slice.elem, role, problems),
        Type::Tuple(tuple) => {
            for element in &tuple.elems {
                check_sendable(element, role, problems);
            }
        }
        Type::Path(named) => {
            let segments = &named.path.segments;
            if segments.first().is_some_and(|first| first.ident == "Self") {
                problems.report(named, not_concrete());
            }
            for argument in segments.iter().flat_map(arguments) {
                match argument {
                    GenericArgument::Type(inner) => check_sendable(inner, role, problems),
                    GenericArgument::Lifetime(lifetime) if lifetime.ident != "static" => {
                        problems.report(lifetime, borrowed());
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

fn name_ending_in<'a>(suffix: &str, ty: &'a Type) -> Option<&'a PathSegment> {
    let Type::Path(named) = bare(ty) else {
        return None;
    };
    let name = named.path.segments.last();
    name.filter(|name| name.ident.to_string().ends_with(suffix))
}

fn arguments(segment: &PathSegment) -> impl Iterator<Item = &GenericArgument> {
    let arguments = match &segment.arguments {
        PathArguments::AngleBracketed(brackets) => Some(&brackets.args),
        _ => None,
    };
    arguments.into_iter().flatten()
}
