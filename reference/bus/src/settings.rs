use std::time::Duration;

/// The timers and limits of a bus. Change some and keep the rest with `..Settings::default()`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// How long a start keeps trying to reach its brokers. Default: 60 s.
    pub start_timeout: Duration,
    /// How long a stop waits for admitted work before it cancels it. Default: 30 s.
    pub drain_timeout: Duration,
    /// How long a stop then waits for cancelled work before it drops it. Default: 5 s.
    pub cancel_timeout: Duration,
    /// How long a stop then spends on closing subscriptions and transports. Default: 20 s.
    ///
    /// A stop takes no longer than these three together, so give the process a longer grace period.
    pub close_timeout: Duration,
    /// How long a caller waits for a reply, over all its attempts, or for a whole stream.
    /// Default: 30 s.
    pub request_timeout: Duration,
    /// How long either end of a stream over queues may be silent before the other gives it up. Both
    /// go by the caller's setting, kept between 100 ms and 5 min, and speak four times as often.
    /// Default: 30 s.
    pub stream_patience: Duration,
    /// How long a sender waits for a confirmation. Default: 30 s.
    pub send_timeout: Duration,
    /// How long a health check waits for each transport. Default: 3 s.
    pub readiness_timeout: Duration,
    /// The pause before the bus tries again to open a transport, to send what a handler
    /// deferred, or to park a message. Default: 1 s.
    pub recovery_interval: Duration,
    /// How often the handler of a queued event or command runs before the message is parked.
    /// Default: 5.
    pub attempts: u32,
    /// The pause after a first failure, give or take a fifth. It doubles with each further one.
    /// Default: 100 ms.
    pub backoff: Duration,
    /// Where that doubling ends. The message stays unsettled meanwhile, so keep the sum of all
    /// pauses below the broker's limit for that. Default: 5 s.
    pub max_backoff: Duration,
    /// How often a caller tries an idempotent request that fails retryably. Default: 1.
    pub call_attempts: u32,
    /// Whether hopeless messages are parked. If not, each stays in its queue and makes the bus
    /// unready until it succeeds. Default: on.
    pub dead_letters: bool,
    /// How many handlers of one subscription run at once. Above 1 they finish in any order,
    /// except within one ordering key. Default: 1 for events and commands, and `prefetch` for
    /// requests.
    pub concurrency: Option<u32>,
    /// How many unsettled messages one subscription holds. It also caps `concurrency`. Default: 32.
    pub prefetch: u32,
    /// How much work that comes through no queue, such as HTTP requests, is admitted at once. More
    /// gets the retryable refusal. Default: 1,024.
    pub direct_concurrency: u32,
    /// Selects what AnyProtocol's .NET services need of a peer: classic RabbitMQ queues, ZeroMQ
    /// replies that every client receives, and a `name` on every contract, method and event.
    /// Default: off.
    pub dotnet: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            start_timeout: Duration::from_secs(60),
            drain_timeout: Duration::from_secs(30),
            cancel_timeout: Duration::from_secs(5),
            close_timeout: Duration::from_secs(20),
            request_timeout: Duration::from_secs(30),
            stream_patience: Duration::from_secs(30),
            send_timeout: Duration::from_secs(30),
            readiness_timeout: Duration::from_secs(3),
            recovery_interval: Duration::from_secs(1),
            attempts: 5,
            backoff: Duration::from_millis(100),
            max_backoff: Duration::from_secs(5),
            call_attempts: 1,
            dead_letters: true,
            concurrency: None,
            prefetch: 32,
            direct_concurrency: 1024,
            dotnet: false,
        }
    }
}

impl Settings {
    /// The longest that any timer may be. It keeps all arithmetic on instants in range.
    pub const LONGEST: Duration = Duration::from_secs(365 * 24 * 60 * 60);

    pub(crate) fn problems(&self) -> Vec<String> {
        const MAY_BE_ZERO: bool = true;
        let timers = [
            ("start_timeout", self.start_timeout, !MAY_BE_ZERO),
            ("drain_timeout", self.drain_timeout, MAY_BE_ZERO),
            ("cancel_timeout", self.cancel_timeout, MAY_BE_ZERO),
            ("close_timeout", self.close_timeout, !MAY_BE_ZERO),
            ("request_timeout", self.request_timeout, !MAY_BE_ZERO),
            ("stream_patience", self.stream_patience, !MAY_BE_ZERO),
            ("send_timeout", self.send_timeout, !MAY_BE_ZERO),
            ("readiness_timeout", self.readiness_timeout, !MAY_BE_ZERO),
            ("recovery_interval", self.recovery_interval, !MAY_BE_ZERO),
            ("backoff", self.backoff, MAY_BE_ZERO),
            ("max_backoff", self.max_backoff, MAY_BE_ZERO),
        ];
        let timers = timers.into_iter().filter_map(|(name, timer, may_be_zero)| {
            if timer > Self::LONGEST {
                Some(format!("`{name}` must be at most a year"))
            } else {
                (timer.is_zero() && !may_be_zero).then(|| format!("`{name}` must be above zero"))
            }
        });
        let counts = zero_counts([
            ("attempts", Some(self.attempts)),
            ("call_attempts", Some(self.call_attempts)),
            ("concurrency", self.concurrency),
            ("prefetch", Some(self.prefetch)),
            ("direct_concurrency", Some(self.direct_concurrency)),
        ]);
        let inverted = self.backoff > self.max_backoff;
        let inverted = inverted.then(|| "`backoff` must be at most `max_backoff`".to_owned());
        timers.chain(counts).chain(inverted).collect()
    }

    /// The pause after failure number `failures`, counted from 1. `luck` runs from 0 to 1.
    pub(crate) fn pause(&self, failures: u32, luck: f64) -> Duration {
        let doubling = 2u32.saturating_pow(failures.saturating_sub(1));
        let pause = self.backoff.saturating_mul(doubling).min(self.max_backoff);
        // Replicas that failed together should not all come back together.
        pause.mul_f64(0.8 + 0.4 * luck)
    }
}

pub(crate) fn zero_counts<const N: usize>(
    counts: [(&str, Option<u32>); N],
) -> impl Iterator<Item = String> {
    let zeros = counts.into_iter().filter(|(_, count)| *count == Some(0));
    zeros.map(|(name, _)| format!("`{name}` must be at least 1"))
}
