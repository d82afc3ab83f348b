//! What is written between the parentheses of `#[contract]`, `#[operation]` and `#[event]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Ident, Lit, LitStr, Meta, Path, Token};

use crate::problems::Problems;

/// The options of one item. A flag keeps its token, for errors to point at.
#[derive(Default)]
pub(crate) struct Options {
    pub name: Option<LitStr>,
    pub channel: Option<LitStr>,
    pub permissions: Vec<LitStr>,
    pub idempotent: Option<Path>,
    pub acknowledged: Option<Path>,
    pub key: Option<Path>,
    /// With the tool's name, if it is given one.
    pub tool: Option<(Path, Option<LitStr>)>,
    /// Each is named as a field of `Tool`.
    pub hints: Vec<Path>,
}

/// A place for options, and those that it takes.
pub(crate) struct Site {
    attribute: &'static str,
    subject: &'static str,
    takes: &'static [&'static str],
}

impl Site {
    pub const CONTRACT: Self = Self {
        attribute: "contract",
        subject: "a contract",
        takes: &["name", "channel", "permission", "idempotent"],
    };
    pub const METHOD: Self = Self {
        attribute: "operation",
        subject: "a method",
        takes: &[
            "name",
            "channel",
            "permission",
            "idempotent",
            "acknowledged",
            "tool",
            "read_only",
            "destructive",
            "open_world",
        ],
    };
    pub const EVENT: Self = Self {
        attribute: "event",
        subject: "an event",
        takes: &["name", "channel", "permission"],
    };
    pub const FIELD: Self = Self {
        attribute: "event",
        subject: "a field",
        takes: &["key"],
    };

    pub fn owns(&self, attribute: &Attribute) -> bool {
        attribute.path().is_ident(self.attribute)
    }
}

impl Options {
    /// Reads a comma-separated list.
    pub fn from_list(site: &Site, list: TokenStream, problems: &mut Problems) -> Self {
        let mut options = Self::default();
        options.read_list(site, list, problems);
        options
    }

    /// Reads all of the site's attributes as one list.
    pub fn from_attributes(site: &Site, attributes: &[Attribute], problems: &mut Problems) -> Self {
        let mut options = Self::default();
        for attribute in attributes.iter().filter(|attribute| site.owns(attribute)) {
            match &attribute.meta {
                Meta::List(list) => options.read_list(site, list.tokens.clone(), problems),
                other => problems.report(
                    other,
                    format!(
                        "options go in parentheses; write `#[{}(..)]`",
                        site.attribute
                    ),
                ),
            }
        }
        options
    }

    /// The name that was set, or else the item's own.
    pub fn name_or(&self, item: &Ident) -> String {
        let name = self.name.as_ref();
        name.map_or_else(|| item.unraw().to_string(), LitStr::value)
    }

    /// A call on an `Operation` that marks it, unless a name was set.
    pub fn default_name_mark(&self) -> Option<TokenStream> {
        self.name.is_none().then(|| quote!(.named_by_default()))
    }

    fn read_list(&mut self, site: &Site, list: TokenStream, problems: &mut Problems) {
        let list = Punctuated::<Meta, Token![,]>::parse_terminated.parse2(list);
        let list = list.map_err(|error| {
            let message = format!(
                "this is not a list of options; write `#[{}(option = \"text\", flag)]`",
                site.attribute
            );
            syn::Error::new(error.span(), message)
        });
        for option in problems.check(list).into_iter().flatten() {
            problems.check(self.read(site, &option));
        }
    }

    fn read(&mut self, site: &Site, option: &Meta) -> syn::Result<()> {
        let path = option.path();
        let word = path.to_token_stream().to_string();
        let repeated = match site.takes.iter().copied().find(|known| *known == word) {
            Some("name") => self.name.replace(text(&word, option)?).is_some(),
            Some("channel") => self.channel.replace(text(&word, option)?).is_some(),
            Some("idempotent") => self.idempotent.replace(flag(&word, option)?).is_some(),
            Some("acknowledged") => self.acknowledged.replace(flag(&word, option)?).is_some(),
            Some("key") => self.key.replace(flag(&word, option)?).is_some(),
            Some("tool") => {
                let name = (!matches!(option, Meta::Path(_))).then(|| text(&word, option));
                self.tool
                    .replace((path.clone(), name.transpose()?))
                    .is_some()
            }
            Some("read_only" | "destructive" | "open_world") => {
                let repeated = self.hints.iter().any(|hint| hint.is_ident(&word));
                self.hints.push(flag(&word, option)?);
                repeated
            }
            Some("permission") => {
                self.permissions.push(text(&word, option)?);
                false
            }
            _ => {
                let (subject, known) = (site.subject, site.takes.join("`, `"));
                let message =
                    format!("`{word}` is not an option of {subject}, which takes `{known}`");
                return Err(syn::Error::new_spanned(path, message));
            }
        };
        if repeated {
            let message = format!("`{word}` is given twice; remove one");
            return Err(syn::Error::new_spanned(path, message));
        }
        Ok(())
    }
}

/// Calls on an `Operation` that require each of `permissions`, once.
pub(crate) fn require<'a>(permissions: impl IntoIterator<Item = &'a LitStr>) -> TokenStream {
    let mut distinct = Vec::new();
    for permission in permissions.into_iter().map(LitStr::value) {
        if !distinct.contains(&permission) {
            distinct.push(permission);
        }
    }
    quote!(#(.requires(#distinct))*)
}

fn text(word: &str, option: &Meta) -> syn::Result<LitStr> {
    let not_text = |tokens: &dyn ToTokens| {
        let message = format!("`{word}` takes a string literal; write `{word} = \"..\"`");
        Err(syn::Error::new_spanned(tokens, message))
    };
    let Meta::NameValue(pair) = option else {
        return not_text(option);
    };
    // A literal that came through `macro_rules!` is inside invisible delimiters.
    let mut value = &pair.value;
    while let Expr::Group(group) = value {
        value = &group.expr;
    }
    let Expr::Lit(ExprLit {
        lit: Lit::Str(literal),
        ..
    }) = value
    else {
        return not_text(value);
    };
    let text = literal.value();
    let message = match text.trim() {
        "" => format!("`{word}` is blank; give it a value, or leave it out"),
        // HTTP trims header values, so such a name would match on some transports only.
        trimmed if trimmed != text => format!("`{word}` has space around it; write {trimmed:?}"),
        _ => return Ok(literal.clone()),
    };
    Err(syn::Error::new_spanned(literal, message))
}

fn flag(word: &str, option: &Meta) -> syn::Result<Path> {
    match option {
        Meta::Path(path) => Ok(path.clone()),
        _ => {
            let message = format!("`{word}` takes no value; write `{word}` alone, or leave it out");
            Err(syn::Error::new_spanned(option, message))
        }
    }
}
