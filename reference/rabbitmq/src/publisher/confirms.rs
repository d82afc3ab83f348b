//! Which mandatory message a return belongs to.
//!
//! lapin hands a return to whichever mandatory message is confirmed next. RabbitMQ sends a return
//! before its message's confirmation, and that confirmation before those of later messages. So a
//! return reaches either its own message or an earlier one, and a message is known to be stored
//! only when the confirmations before it have been looked at, including those that nobody awaits.

use std::collections::{BTreeMap, HashMap};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use busproof::wire::Bytes;
use futures_util::future::BoxFuture;
use lapin::types::ShortString;
use lapin::{BasicProperties, Confirmation};
use parking_lot::Mutex;

type Transmission = BoxFuture<'static, lapin::Result<Confirmation>>;

/// What became of a message.
#[derive(Debug)]
pub(super) enum Outcome {
    Stored,
    Declined,
    Returned,
    /// It or an identical message was returned.
    Doubtful,
    Broken(lapin::Error),
}

/// Leaves returns aside.
impl From<lapin::Result<Confirmation>> for Outcome {
    fn from(confirmation: lapin::Result<Confirmation>) -> Self {
        match confirmation {
            Ok(Confirmation::Ack(_)) => Self::Stored,
            Ok(Confirmation::Nack(_) | Confirmation::NotRequested) => Self::Declined,
            Err(error) => Self::Broken(error),
        }
    }
}

/// What a return is recognised by. Ids alone can be missing or repeated.
#[derive(PartialEq)]
pub(super) struct Identity {
    id: Option<ShortString>,
    key: ShortString,
    body: Bytes,
}

impl Identity {
    pub fn new(key: &ShortString, properties: &BasicProperties, body: Bytes) -> Self {
        let (id, key) = (properties.message_id().clone(), key.clone());
        Self { id, key, body }
    }
}

/// The mandatory messages of one channel that are under way.
#[derive(Default)]
pub(super) struct Confirms(Mutex<Ledger>);

#[derive(Default)]
struct Ledger {
    next: u64,
    waiting: BTreeMap<u64, Waiting>,
    /// Outcomes that their senders have yet to collect.
    decided: HashMap<u64, Outcome>,
}

struct Waiting {
    transmission: Transmission,
    identity: Identity,
    /// What the returns so far say about it.
    suspicion: Option<Outcome>,
    /// None once the sender has given up.
    sender: Option<Waker>,
}

impl Confirms {
    /// Starts the transmission, and waits for its outcome.
    pub async fn track(&self, identity: Identity, transmission: Transmission) -> Outcome {
        let mut unsent = Some((identity, transmission));
        let mut claim = Claim {
            confirms: self,
            number: None,
        };
        std::future::poll_fn(|cx| {
            // Numbering and publishing share one hold of the lock, so that their orders agree.
            let mut ledger = self.0.lock();
            if let Some((identity, transmission)) = unsent.take() {
                claim.number = Some(ledger.add(identity, transmission));
            }
            let outcome = claim
                .number
                .and_then(|number| ledger.poll(number, cx.waker()));
            outcome.map_or(Poll::Pending, |outcome| {
                claim.number = None;
                Poll::Ready(outcome)
            })
        })
        .await
    }
}

/// Leaves the transmission behind when its sender gives up: it may yet bring another's return.
struct Claim<'c> {
    confirms: &'c Confirms,
    number: Option<u64>,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        if let Some(number) = self.number {
            let mut ledger = self.confirms.0.lock();
            ledger.decided.remove(&number);
            if let Some(waiting) = ledger.waiting.get_mut(&number) {
                waiting.sender = None;
            }
        }
    }
}

impl Ledger {
    fn add(&mut self, identity: Identity, transmission: Transmission) -> u64 {
        self.next += 1;
        let waiting = Waiting {
            transmission,
            identity,
            suspicion: None,
            sender: None,
        };
        self.waiting.insert(self.next, waiting);
        self.next
    }

    fn poll(&mut self, number: u64, waker: &Waker) -> Option<Outcome> {
        if let Some(own) = self.waiting.get_mut(&number) {
            own.sender = Some(waker.clone());
            let confirmation = own.poll()?;
            self.decide(number, confirmation);
        }
        self.decided.remove(&number)
    }

    /// Decides a confirmed message, and with it all confirmed ones before it.
    fn decide(&mut self, own: u64, confirmation: lapin::Result<Confirmation>) {
        let mut confirmed = vec![(own, confirmation)];
        // Backwards, since confirmations go on arriving: one that is seen has its return in place.
        for (number, earlier) in self.waiting.range_mut(..own).rev() {
            confirmed.extend(earlier.poll().map(|confirmation| (*number, confirmation)));
        }
        for (_, confirmation) in &mut confirmed {
            if let Ok(Confirmation::Ack(attached) | Confirmation::Nack(attached)) = confirmation
                && let Some(returned) = attached.take()
            {
                let message = returned.delivery;
                self.suspect(&Identity::new(
                    &message.routing_key,
                    &message.properties,
                    message.data.into(),
                ));
            }
        }
        for (number, confirmation) in confirmed {
            if let Some(Waiting {
                suspicion,
                sender: Some(sender),
                ..
            }) = self.waiting.remove(&number)
            {
                self.decided
                    .insert(number, suspicion.unwrap_or_else(|| confirmation.into()));
                if number != own {
                    sender.wake();
                }
            }
        }
    }

    fn suspect(&mut self, returned: &Identity) {
        let twins = self
            .waiting
            .values_mut()
            .filter(|waiting| waiting.identity == *returned);
        match &mut *twins.collect::<Vec<_>>() {
            [only] => only.suspicion = Some(Outcome::Returned),
            twins => twins
                .iter_mut()
                .for_each(|twin| twin.suspicion = Some(Outcome::Doubtful)),
        }
    }
}

impl Waiting {
    /// Polls on its sender's behalf, whoever calls.
    fn poll(&mut self) -> Option<lapin::Result<Confirmation>> {
        let mut cx = Context::from_waker(self.sender.as_ref().unwrap_or(Waker::noop()));
        match Pin::new(&mut self.transmission).poll(&mut cx) {
            Poll::Ready(confirmation) => Some(confirmation),
            Poll::Pending => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use lapin::message::{BasicReturnMessage, Delivery};
    use tokio::sync::oneshot;

    use super::*;

    /// A message under way, known by its body alone.
    struct Sent<'c> {
        outcome: BoxFuture<'c, Outcome>,
        broker: Option<oneshot::Sender<Confirmation>>,
    }

    impl<'c> Sent<'c> {
        fn new(confirms: &'c Confirms, body: &'static str) -> Self {
            let (broker, confirmation) = oneshot::channel();
            let identity = Identity::new(&"key".into(), &BasicProperties::default(), body.into());
            let transmission = confirmation.map(|confirmation| Ok(confirmation.unwrap()));
            let mut outcome = confirms.track(identity, transmission.boxed()).boxed();
            assert!((&mut outcome).now_or_never().is_none());
            Self {
                outcome,
                broker: Some(broker),
            }
        }

        fn confirm(&mut self, attached: Option<&str>) {
            let attached = attached.map(|body| BasicReturnMessage {
                delivery: Delivery::mock(0, "".into(), "key".into(), false, body.into()),
                reply_code: 312,
                reply_text: "NO_ROUTE".into(),
            });
            self.broker
                .take()
                .unwrap()
                .send(Confirmation::Ack(attached))
                .unwrap();
        }

        fn outcome(self) -> Option<Outcome> {
            self.outcome.now_or_never()
        }
    }

    fn assert_empty(confirms: &Confirms) {
        let ledger = confirms.0.lock();
        assert!(ledger.waiting.is_empty() && ledger.decided.is_empty());
    }

    #[test]
    fn a_return_finds_its_message_whoever_asks_first() {
        for lost_asks_first in [true, false] {
            let confirms = Confirms::default();
            let [mut stored, mut lost] = ["stored", "lost"].map(|body| Sent::new(&confirms, body));
            stored.confirm(Some("lost"));
            lost.confirm(None);
            let (lost, stored) = match lost_asks_first {
                true => (lost.outcome(), stored.outcome()),
                false => {
                    let stored = stored.outcome();
                    (lost.outcome(), stored)
                }
            };
            assert!(matches!(
                (lost, stored),
                (Some(Outcome::Returned), Some(Outcome::Stored))
            ));
            assert_empty(&confirms);
        }
    }

    #[test]
    fn a_return_is_not_lost_with_a_sender_that_gave_up() {
        let confirms = Confirms::default();
        let [mut gone, mut lost] = ["gone", "lost"].map(|body| Sent::new(&confirms, body));
        gone.outcome = std::future::pending().boxed();
        gone.confirm(Some("lost"));
        lost.confirm(None);
        assert!(matches!(lost.outcome(), Some(Outcome::Returned)));
        assert_empty(&confirms);
    }

    #[test]
    fn neither_of_two_identical_messages_counts_as_stored() {
        let confirms = Confirms::default();
        let [mut first, mut second] = ["twin"; 2].map(|body| Sent::new(&confirms, body));
        first.confirm(Some("twin"));
        assert!(matches!(first.outcome(), Some(Outcome::Doubtful)));
        second.confirm(None);
        assert!(matches!(second.outcome(), Some(Outcome::Doubtful)));
    }

    #[test]
    fn a_slow_queue_holds_up_no_other_message() {
        let confirms = Confirms::default();
        let [slow, mut quick] = ["slow", "quick"].map(|body| Sent::new(&confirms, body));
        quick.confirm(None);
        assert!(matches!(quick.outcome(), Some(Outcome::Stored)));
        assert!(slow.outcome().is_none());
    }
}
