//! The evidence that the suite has to go and fetch, and what it does to queues.

use busproof_spec::action::{Change, CreateTopic, Queue, Replay, Sabotage, Tamper};
use busproof_spec::{Action, capability};
use sha2::{Digest, Sha256};

use super::stage::Stage;
use super::{Abort, rig};
use crate::harness::{InputAddress, QueueAddress, Token};
use crate::history::{Event, Place, Seen};
use crate::judge::Facts;
use crate::witness::RawMessage;

fn seen(message: &RawMessage) -> Seen {
    let digest = Sha256::digest(&message.body);
    Seen {
        id: Token::find(&message.body).map(|token| token.id().to_owned()),
        headers: message.headers.clone(),
        body: digest.iter().map(|byte| format!("{byte:02x}")).collect(),
    }
}

impl Stage<'_> {
    /// Takes one look at the queues or the link that a step is about.
    pub async fn gather(&mut self, action: &Action, facts: &Facts<'_>) -> Result<(), Abort> {
        match action {
            Action::HandleAll(step) => self.end_handlers(step, facts),
            Action::Queued(step) => self.count(&step.node, &step.channel).await,
            Action::Lag(step) => self.count(&step.node, &step.channel).await,
            Action::Consumers(step) => {
                let (place, name) = self.queue(&step.node, &step.channel, Queue::Source)?;
                let membership = self.witnessed(self.witness()?.consumers(&name)).await?;
                self.recorder.record(Event::Consumed(place, membership));
                Ok(())
            }
            Action::Topics(_) => {
                let names = self.witnessed(self.witness()?.topics()).await?;
                self.recorder.record(Event::Topics(names));
                Ok(())
            }
            Action::Waiting(step) => {
                let (place, name) = self.queue(&step.node, &step.channel, Queue::Source)?;
                self.take(&place, &name).await.map(drop)
            }
            Action::DeadLetters(step) => {
                let (place, name) = self.queue(&step.node, &step.channel, Queue::DeadLetters)?;
                let letters = self.take(&place, &name).await?;
                self.dead_letters.entry(place).or_default().extend(letters);
                Ok(())
            }
            Action::Connections(step) => {
                let accepted = self.link(&step.node)?.accepted();
                self.recorder
                    .record(Event::Accepted(step.node.clone(), accepted));
                Ok(())
            }
            Action::Control(step) => self.control(step, facts).await,
            Action::Tamper(step) => self.tamper(step).await,
            Action::Replay(step) => self.replay(step, facts).await,
            _ => Ok(()),
        }
    }

    /// Empties every queue of every node. It is false if there are none to look in.
    pub async fn take_everything(&self) -> Result<bool, Abort> {
        if !self.job.description.can(capability::QUEUES) {
            return Ok(false);
        }
        for (node, spec) in &self.job.scenario.nodes {
            for channel in spec.handles.iter().filter(|c| !spec.via.contains_key(*c)) {
                for queue in [Queue::Source, Queue::DeadLetters] {
                    let (place, name) = self.queue(node, channel, queue)?;
                    self.take(&place, &name).await?;
                }
            }
        }
        Ok(true)
    }

    pub async fn sabotage(&self, step: &Sabotage) -> Result<(), Abort> {
        let (place, name) = self.queue(&step.node, &step.channel, step.queue)?;
        let binding = match (step.queue, self.input(&step.node, &step.channel)?) {
            (
                Queue::Source,
                InputAddress::Queue {
                    exchange: Some(exchange),
                    ..
                },
            ) => Some((exchange.as_str(), step.channel.as_str())),
            _ => None,
        };
        self.recorder.record(Event::Sabotaged(place, step.becomes));
        self.witnessed(self.witness()?.sabotage(&name, step.becomes, binding))
            .await
    }

    pub async fn create_topic(&self, step: &CreateTopic) -> Result<(), Abort> {
        self.recorder.record(Event::TopicCreated(step.name.clone()));
        let partitions = self.job.scenario.partitions;
        self.witnessed(self.witness()?.create_topic(step, partitions))
            .await
    }

    pub async fn delete_topic(&self, name: &str) -> Result<(), Abort> {
        self.recorder.record(Event::TopicDeleted(name.to_owned()));
        self.witnessed(self.witness()?.delete_topic(name)).await
    }

    async fn tamper(&self, step: &Tamper) -> Result<(), Abort> {
        let (place, name) = self.queue(&step.node, &step.channel, Queue::Source)?;
        let mut messages = self.take(&place, &name).await?.into_iter();
        let Some(mut message) = messages.next() else {
            return Ok(());
        };
        if messages.next().is_some() || seen(&message).id.as_ref() != Some(&step.id) {
            return Err(rig(format!(
                "`tamper` found more than `{}` in the queue",
                step.id
            )));
        }
        message.alter(step.change);
        message.edit(&step.headers, None);
        if step.change == Change::Largest {
            let spare = self
                .witnessed(self.witness()?.spare_bytes(&name, &message))
                .await?;
            message.body = [&message.body[..], &vec![b' '; spare]].concat().into();
        }
        if step.change == Change::Duplicated {
            self.put(place.clone(), &name, &step.id, message.clone(), step.change)
                .await?;
        }
        self.put(place, &name, &step.id, message, step.change).await
    }

    async fn replay(&mut self, step: &Replay, facts: &Facts<'_>) -> Result<(), Abort> {
        let (parked, _) = self.queue(&step.node, &step.channel, Queue::DeadLetters)?;
        let mut held = facts.held_at(&parked).iter();
        let index = held.position(|letter| letter.id.as_ref() == Some(&step.id));
        let (Some(index), Some(letters)) = (index, self.dead_letters.get_mut(&parked)) else {
            return Ok(());
        };
        let letter = letters.remove(index);
        let (place, name) = self.queue(&step.node, &step.channel, Queue::Source)?;
        self.put(place, &name, &step.id, letter, Change::Nothing)
            .await
    }

    async fn count(&self, node: &str, channel: &str) -> Result<(), Abort> {
        let (place, name) = self.queue(node, channel, Queue::Source)?;
        let count = self.witnessed(self.witness()?.count(&name)).await?;
        self.recorder.record(Event::Counted(place, count));
        Ok(())
    }

    async fn take(&self, place: &Place, name: &QueueAddress) -> Result<Vec<RawMessage>, Abort> {
        let messages = self.witnessed(self.witness()?.take(name)).await?;
        let event = Event::Took(place.clone(), messages.iter().map(seen).collect());
        self.recorder.record(event);
        Ok(messages)
    }

    async fn put(
        &self,
        place: Place,
        name: &QueueAddress,
        id: &str,
        message: RawMessage,
        change: Change,
    ) -> Result<(), Abort> {
        self.recorder
            .record(Event::Put(place, id.to_owned(), seen(&message)));
        self.witnessed(self.witness()?.put(name, message, change))
            .await
    }

    /// A queue's place in the scenario, and its address at the broker.
    fn queue(
        &self,
        node: &str,
        channel: &str,
        queue: Queue,
    ) -> Result<(Place, QueueAddress), Abort> {
        let InputAddress::Queue {
            source,
            dead_letters,
            ..
        } = self.input(node, channel)?
        else {
            return Err(rig(format!("`{node}` reported no queue for `{channel}`")));
        };
        let name = match queue {
            Queue::Source => source,
            Queue::DeadLetters => dead_letters,
        };
        Ok((
            Place::of(&self.job.scenario, node, channel, queue),
            name.clone(),
        ))
    }
}
