//! The two sets of queues that the transport can declare.

use busproof::transport::Usage;

use crate::RabbitMqOptions;

/// Which queues a group reads and parks in. The bus's `dotnet` setting chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Quorum queues, each with a dead-letter queue of its own.
    Quorum,
    /// What AnyProtocol declares: queues without arguments, and one dead-letter queue for all.
    Dotnet,
}

impl Layout {
    pub fn of(usage: &Usage) -> Self {
        match usage.dotnet {
            true => Self::Dotnet,
            false => Self::Quorum,
        }
    }

    /// The queue in which `group` parks messages from `channel`.
    pub fn dead_letter_queue(
        self,
        options: &RabbitMqOptions,
        channel: &str,
        group: &str,
    ) -> String {
        match self {
            Self::Quorum => options.dead_letter_queue_name(channel, group),
            Self::Dotnet => options.dead_letter_exchange_name(),
        }
    }

    /// The setting that would agree with a queue whose `argument` is not ours.
    pub fn remedy(self, argument: &str) -> &'static str {
        match (self, argument) {
            (Self::Dotnet, _) => "switch `dotnet` off if a service without it declared the queue",
            (_, "x-message-ttl") => "match `dead_letter_ttl` if it is a dead-letter queue",
            (_, "x-max-length" | "x-overflow") => {
                "match `dead_letter_max_length` if it is a dead-letter queue"
            }
            _ => "switch `dotnet` on if a .NET service or one with that setting declared the queue",
        }
    }
}
