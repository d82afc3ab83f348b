//! What the suite does when a step begins.

use busproof_spec::action::{Handle, HandleAll, Link, Network, Send, Then, Yield};
use busproof_spec::{Action, capability};
use tokio_util::task::AbortOnDropHandle;

use super::stage::Stage;
use super::{Abort, plan, rig};
use crate::harness::{Command, InputAddress, Message, Token};
use crate::history::Event;
use crate::judge::{Facts, Invocation};

impl Stage<'_> {
    pub async fn act(&mut self, action: &Action, facts: &Facts<'_>) -> Result<(), Abort> {
        match action {
            Action::Start(step) => self.tell(&step.node, Command::Start),
            Action::Stop(step) => self.tell(&step.node, Command::Stop),
            Action::Dispose(step) => self.tell(&step.node, Command::Dispose),
            Action::Relaunch(step) => {
                self.launch(&step.node).await?;
                self.tell(&step.node, Command::Start)
            }
            Action::Terminate(step) => self.terminate(&step.node),
            Action::Stub(step) => {
                let (transport, becomes) = (step.transport.clone(), step.becomes.clone());
                self.tell(&step.node, Command::Stub { transport, becomes })
            }
            Action::Send(step) => self.send(step, facts),
            Action::Cancel(step) => self.cancel(&step.id, facts),
            Action::Handle(step) => self.end_handler(step, facts),
            Action::Yield(step) => self.tell_to_yield(step, facts),
            Action::Resume(step) => {
                self.tell_sender(&step.id, facts, |token| Command::Resume { token })
            }
            Action::Peer(step) => self.connect_peer(step).await,
            Action::BreakSockets(step) => self.tell(&step.node, Command::BreakSockets),
            Action::Sabotage(step) => self.sabotage(step).await,
            Action::CreateTopic(step) => self.create_topic(step).await,
            Action::DeleteTopic(step) => self.delete_topic(&step.name).await,
            Action::Reply(step) => self.reply(step, facts).await,
            Action::Network(step) => self.change_link(step).await,
            Action::Raw(step) => self.call(step).await,
            Action::Stall(step) => self.stall(step).await,
            Action::Impersonate(step) => self.impersonate(step).await,
            Action::Run(step) => self.run_child(step).await,
            _ => Ok(()),
        }
    }

    pub fn spawn(&mut self, task: impl Future<Output = ()> + std::marker::Send + 'static) {
        self.background
            .push(AbortOnDropHandle::new(tokio::spawn(task)));
    }

    fn send(&self, step: &Send, facts: &Facts) -> Result<(), Abort> {
        let partitioned = self.job.description.can(capability::PARTITIONS);
        let partition = step.partition.filter(|_| partitioned);
        let mut headers = step.headers.clone();
        if step.header_padding > 0 {
            let filler = "x".repeat(step.header_padding as usize);
            headers.insert("x-padding".to_owned(), filler);
        }
        let message = Message {
            channel: step.channel.clone(),
            token: Token::of(&step.id),
            padding: step.padding,
            key: partition.and_then(plan::key_in).or(step.key.clone()),
            headers,
            credential: step.credential.clone(),
            timeout_ms: step.timeout.map(|timeout| timeout.millis()),
            paused: step.paused,
            take: step.take,
        };
        let command = match step
            .by
            .as_ref()
            .map(|by| facts.held_handler(by, Some(&step.from)))
        {
            None => Command::Send(message),
            Some(Some(handler)) => Command::HandlerSend {
                invocation: handler.number,
                message,
                immediate: step.immediate,
            },
            // The judge sees that nothing was sent.
            Some(None) => return Ok(()),
        };
        self.tell(&step.from, command)
    }

    fn cancel(&mut self, id: &str, facts: &Facts) -> Result<(), Abort> {
        self.calls.remove(id);
        self.tell_sender(id, facts, |token| Command::Cancel { token })
    }

    fn tell_sender(
        &self,
        id: &str,
        facts: &Facts,
        command: fn(Token) -> Command,
    ) -> Result<(), Abort> {
        match facts.sends.get(id).and_then(|send| send.from.as_ref()) {
            Some(node) => self.tell(node, command(Token::of(id))),
            None => Ok(()),
        }
    }

    fn tell_to_yield(&self, step: &Yield, facts: &Facts) -> Result<(), Abort> {
        let Some(handler) = facts.held_handler(&step.id, None) else {
            return Ok(());
        };
        let command = Command::HandlerYield {
            invocation: handler.number,
            count: step.count,
            padding: step.padding,
        };
        self.tell(&handler.instance.node, command)
    }

    fn end_handler(&self, step: &Handle, facts: &Facts) -> Result<(), Abort> {
        match facts.held_handler(&step.id, step.node.as_deref()) {
            Some(handler) => self.end(handler, step.then, step.text.as_deref(), step.padding),
            None => Ok(()),
        }
    }

    pub fn end_handlers(&self, step: &HandleAll, facts: &Facts) -> Result<(), Abort> {
        let chosen = |node: &String| step.node.as_ref().is_none_or(|named| named == node);
        let mut held = facts.held_handlers().filter(|h| chosen(&h.instance.node));
        held.try_for_each(|handler| match step.failing.contains(&handler.id) {
            true => self.end(handler, Then::Fail, None, 0),
            false => self.end(handler, Then::Succeed, None, 0),
        })
    }

    fn end(
        &self,
        handler: &Invocation,
        then: Then,
        text: Option<&str>,
        padding: u32,
    ) -> Result<(), Abort> {
        let command = Command::HandlerEnd {
            invocation: handler.number,
            then,
            text: text.unwrap_or("as told").to_owned(),
            padding,
        };
        self.tell(&handler.instance.node, command)
    }

    async fn change_link(&self, step: &Network) -> Result<(), Abort> {
        let links = self.all_links(&step.node)?;
        self.recorder
            .record(Event::Link(step.node.clone(), step.becomes));
        if step.becomes == Link::Restored {
            self.connect_link(&step.node);
        }
        let mut cut = 0;
        for link in links {
            match step.becomes {
                Link::Cut => cut += link.cut().await,
                Link::Refused => drop(link.refuse().await),
                Link::BlackHole => link.black_hole().await,
                Link::OneWay => link.one_way().await,
                Link::Dropping => {
                    // With nowhere to forward to, the proxy closes what it accepts.
                    link.forward_to("");
                    link.cut().await;
                }
                Link::Restored => link.restore().await.map_err(rig)?,
            }
        }
        // A client that has found a way around its link would pass any scenario.
        if step.becomes == Link::Cut && cut == 0 {
            return Err(rig(format!("`{}` had no connection to cut", step.node)));
        }
        Ok(())
    }

    pub fn input(&self, node: &str, channel: &str) -> Result<&InputAddress, Abort> {
        let address = self.addresses(node)?.inputs.get(channel);
        address.ok_or_else(|| rig(format!("`{node}` reported no address for `{channel}`")))
    }
}
