//! The default names of channels and groups.

/// Reply channels start with this.
pub const REPLY_PREFIX: &str = "_anyprotocol.reply.";
/// Channels for streamed replies start with this.
pub const STREAM_PREFIX: &str = "_anyprotocol.stream.";

/// The channel of a method: `{contract channel}.{method}`, or `anyprotocol.{contract}.{method}`.
pub fn method_channel(contract: &str, contract_channel: Option<&str>, method: &str) -> String {
    let method = kebab(method.strip_suffix("Async").unwrap_or(method));
    if let Some(channel) = contract_channel {
        return format!("{}.{method}", channel.trim_matches('.'));
    }
    let contract = short_name(contract);
    let contract = contract
        .strip_prefix('I')
        .filter(|rest| rest.starts_with(char::is_uppercase))
        .unwrap_or(contract);
    format!("anyprotocol.{}.{method}", kebab(contract))
}

/// The channel of an event. Unlike in a method's name, every capital starts a word.
pub fn event_channel(event: &str) -> String {
    let words = hyphenate(short_name(event), |_, _| true);
    format!("anyprotocol.event.{words}")
}

/// The group in which all servers of a channel compete.
pub fn server_group(channel: &str) -> String {
    format!("anyprotocol.rpc.{channel}")
}

/// The group in which all subscribers to `event` that name `group` compete.
pub fn event_group(group: &str, event: &str) -> String {
    format!("{group}:{event}")
}

/// Whether a reply may go to `channel`. Any other would let a sender aim replies at a service.
pub fn is_reply_channel(channel: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    [REPLY_PREFIX, STREAM_PREFIX]
        .into_iter()
        .filter_map(|prefix| channel.strip_prefix(prefix))
        .any(|rest| (1..=128).contains(&rest.len()) && rest.chars().all(plain))
}

fn short_name(full: &str) -> &str {
    full.rsplit(['.', '+']).next().unwrap_or(full)
}

fn kebab(name: &str) -> String {
    hyphenate(name, |before, after| {
        !before.is_uppercase() || after.is_some_and(char::is_lowercase)
    })
}

/// Lower-cases `name`, with a hyphen before each later capital whose neighbours pass `starts_word`.
fn hyphenate(name: &str, starts_word: impl Fn(char, Option<char>) -> bool) -> String {
    let mut words = String::with_capacity(name.len() + 4);
    let mut letters = name.chars().peekable();
    let mut previous = None;
    while let Some(letter) = letters.next() {
        let after = letters.peek().copied();
        if letter.is_uppercase() && previous.is_some_and(|before| starts_word(before, after)) {
            words.push('-');
        }
        words.extend(letter.to_lowercase());
        previous = Some(letter);
    }
    words
}
