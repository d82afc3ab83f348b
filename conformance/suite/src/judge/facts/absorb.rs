//! How each entry of a history changes the facts.

use busproof_spec::action::{Change, Damage, Queue};
use busproof_spec::{Action, capability};

use super::{DuringStep, Facts, Invocation, Moment, NodeFacts, ReadItem, Send};
use crate::harness::{Command, Message, Report};
use crate::history::{Entry, Event, Instance, Place, Seen};

impl Facts<'_> {
    /// Absorbs the entries of `history` that are new.
    pub fn catch_up(&mut self, history: &[Entry]) {
        history[self.absorbed..].iter().for_each(|e| self.absorb(e));
    }

    pub fn absorb(&mut self, entry: &Entry) {
        let now = Moment {
            index: self.absorbed,
            ms: entry.ms,
        };
        self.absorbed += 1;
        match &entry.event {
            Event::Subject(subject) => self.subject = subject.clone(),
            Event::Launched(instance, launched) => {
                self.node(instance).settings = launched.settings.clone();
            }
            Event::Removed(instance) => self.removed(instance, now),
            Event::StepBegan(index) => {
                self.step = Some(*index);
                self.current = DuringStep {
                    began: now,
                    ..DuringStep::default()
                };
            }
            Event::StepEnded => self.step_ended(),
            Event::Told(instance, command) => self.told(instance, command, now),
            Event::Heard(instance, Report::Log { text }) => {
                self.logs
                    .entry(instance.node.clone())
                    .or_default()
                    .extend([text, "\n"]);
            }
            Event::Heard(instance, report) => self.heard(instance, report, now),
            Event::Signalled(instance) => {
                let node = self.node(instance);
                node.signalled = true;
                node.stop_told.get_or_insert(now);
            }
            Event::Link(node, link) => {
                self.links.insert(node.clone(), *link);
                self.redelivery_provoked = true;
            }
            Event::Accepted(_, count) => {
                self.current.accepted.get_or_insert((*count, 0)).1 = *count;
            }
            Event::Counted(_, count) => self.current.count = Some(*count),
            Event::Consumed(_, membership) => self.current.membership = Some(*membership),
            Event::Topics(names) => self.current.topics = Some(names.clone()),
            Event::Replied(_) | Event::Impersonated(_) => {
                (self.current.acted, self.forged) = (true, true)
            }
            Event::Part(id, part) => self.parts.entry(id.clone()).or_default().push(part.clone()),
            Event::Took(place, messages) => self.took(place, messages),
            Event::Put(place, id, message) => self.put_back(place, id, message),
            Event::Sabotaged(place, Damage::Missing | Damage::Unusable) => {
                self.emptied(|source| source == place, now);
            }
            Event::TopicDeleted(name) => self.emptied(|source| source.channel == *name, now),
            Event::Called(id, Some(channel)) => {
                self.sends.insert(id.clone(), Send::new(channel, now));
            }
            Event::Answered(id, answer) => drop(self.answers.insert(id.clone(), answer.clone())),
            Event::Ran(run) => self.ran = Some(run.clone()),
            Event::Audit => self.audited = true,
            Event::Called(_, None)
            | Event::Sabotaged(..)
            | Event::TopicCreated(_)
            | Event::SubjectBroke(_)
            | Event::Unsupported(_)
            | Event::RigBroke(_) => {}
        }
    }

    fn node(&mut self, instance: &Instance) -> &mut NodeFacts {
        let node = self.nodes.entry(instance.node.clone()).or_default();
        if node.life < instance.life {
            *node = NodeFacts {
                life: instance.life,
                ..NodeFacts::default()
            };
        }
        node
    }

    fn invocation(&self, instance: &Instance, number: u64) -> Option<usize> {
        let is_it =
            |handler: &Invocation| handler.number == number && handler.instance == *instance;
        self.invocations.iter().rposition(is_it)
    }

    fn removed(&mut self, instance: &Instance, now: Moment) {
        let node = self.node(instance);
        node.removed = true;
        // What a crash leaves unsettled comes again, behind what its successor may have had.
        let crashed = node.stopped.is_none();
        self.redelivery_provoked |= crashed && self.step.is_some();
        for handler in &mut self.invocations {
            if handler.instance == *instance {
                handler.left.get_or_insert(now);
            }
        }
    }

    /// What these queues held went with them, through no fault of the subject.
    fn emptied(&mut self, is_gone: impl Fn(&Place) -> bool, now: Moment) {
        let gone = self
            .subscribed
            .iter_mut()
            .filter(|(place, _)| is_gone(place));
        gone.for_each(|(_, since)| *since = now);
        self.redelivery_provoked = true;
    }

    fn step_ended(&mut self) {
        let action = self.action();
        self.step = None;
        let Some(action) = action else { return };
        if matches!(action, Action::Ran(_)) {
            self.ran = None;
        }
        let Some(node) = action.node().and_then(|name| self.nodes.get_mut(name)) else {
            return;
        };
        match action {
            Action::Started(_) | Action::StartFailed(_) => drop(node.starts.pop_front()),
            Action::Stopped(_) => drop(node.stops.pop_front()),
            Action::Disposed(_) => node.disposals = node.disposals.saturating_sub(1),
            Action::StubCalls(step) => {
                node.stub_calls
                    .drain(..step.are.len().min(node.stub_calls.len()));
            }
            _ => {}
        }
    }

    fn told(&mut self, instance: &Instance, command: &Command, now: Moment) {
        match command {
            Command::Start => {
                let node = self.node(instance);
                node.start_told = now;
                node.stopped = None;
            }
            Command::Stop | Command::Dispose => self.node(instance).stop_told = Some(now),
            Command::Probe => self.current.awaiting_probe = true,
            Command::Send(message) => self.send(instance, message, None, now),
            Command::HandlerSend {
                invocation,
                message,
                immediate,
            } => {
                let deferred = !immediate
                    && self.subject.can(capability::DEFERRED_SENDS)
                    && !self.awaits_reply(&message.channel);
                let by = self.invocation(instance, *invocation).filter(|_| deferred);
                self.send(instance, message, by, now);
            }
            Command::HandlerEnd {
                invocation, then, ..
            } => {
                if let Some(index) = self.invocation(instance, *invocation) {
                    self.invocations[index].ending = Some((now, *then));
                    self.current.acted = true;
                }
            }
            Command::HandlerYield {
                invocation,
                count,
                padding,
            } => {
                if let Some(index) = self.invocation(instance, *invocation) {
                    self.invocations[index]
                        .items
                        .extend((0..*count).map(|_| padding));
                    self.current.acted = true;
                }
            }
            Command::Cancel { .. }
            | Command::Resume { .. }
            | Command::BreakSockets
            | Command::Stub { .. } => {}
        }
    }

    fn send(&mut self, instance: &Instance, message: &Message, by: Option<usize>, now: Moment) {
        let send = Send {
            from: Some(instance.node.clone()),
            key: message.key.clone(),
            padding: message.padding,
            headers: message.headers.clone(),
            deferred_by: by,
            ..Send::new(&message.channel, now)
        };
        self.sends.insert(message.token.id().to_owned(), send);
        self.current.acted = true;
    }

    fn heard(&mut self, instance: &Instance, report: &Report, now: Moment) {
        let node = self.node(instance);
        // What a node says while it is being ended by force is no longer its behaviour.
        if node.removed || node.life != instance.life {
            return;
        }
        match report {
            Report::Started { error } => {
                node.starts.push_back((now, error.clone()));
                if error.is_none() {
                    self.now_subscribed(&instance.node, now);
                }
            }
            Report::Stopped(summary) => {
                node.stops.push_back((now, summary.clone()));
                node.stopped = Some(now);
            }
            Report::Disposed => node.disposals += 1,
            Report::StubCalled {
                transport,
                call,
                state,
            } => {
                node.stub_calls
                    .push(format!("{call} {transport} while {state}"));
            }
            Report::StubChanged | Report::SocketsBroken => self.current.acted = true,
            Report::Log { .. } => {}
            Report::Exited { status } => node.exit = Some(*status),
            Report::Probed(answer) => {
                self.current.probes.push(answer.clone());
                self.current.awaiting_probe = false;
            }
            Report::Sent { token, outcome } => {
                if let Some(send) = self.sends.get_mut(token.id()) {
                    send.outcome.get_or_insert((now, outcome.clone()));
                }
            }
            Report::Entered {
                invocation,
                channel,
                token,
                padding,
                headers,
            } => {
                let after_stop = node.stopped.is_some();
                self.invocations.push(Invocation {
                    instance: instance.clone(),
                    number: *invocation,
                    id: token.id().to_owned(),
                    channel: channel.clone(),
                    padding: *padding,
                    headers: headers.clone(),
                    entered: now,
                    after_stop,
                    cancelled: None,
                    ending: None,
                    left: None,
                    items: Vec::new(),
                    yielded: 0,
                });
            }
            Report::Yielded { invocation } => {
                if let Some(index) = self.invocation(instance, *invocation) {
                    self.invocations[index].yielded += 1;
                }
            }
            Report::Item {
                stream,
                token,
                number,
                padding,
            } => {
                if let Some(send) = self.sends.get_mut(stream.id()) {
                    let (id, number, padding) = (token.id().to_owned(), *number, *padding);
                    send.items.push(ReadItem {
                        id,
                        number,
                        padding,
                    });
                }
            }
            Report::Cancelled { invocation } => {
                if let Some(index) = self.invocation(instance, *invocation) {
                    self.invocations[index].cancelled.get_or_insert(now);
                }
            }
            Report::Left { invocation } => {
                if let Some(index) = self.invocation(instance, *invocation) {
                    self.invocations[index].left.get_or_insert(now);
                }
            }
        }
    }

    fn now_subscribed(&mut self, node: &str, now: Moment) {
        let Some(spec) = self.scenario.nodes.get(node) else {
            return;
        };
        let lasting = |c: &&String| !spec.via.contains_key(*c) && !spec.per_replica.contains(c);
        for channel in spec.handles.iter().filter(lasting) {
            let place = Place::of(self.scenario, node, channel, Queue::Source);
            self.subscribed.entry(place).or_insert(now);
        }
    }

    fn took(&mut self, place: &Place, messages: &[Seen]) {
        self.current.took = true;
        for mut message in messages.iter().cloned() {
            // A body that was altered beyond recognition is still known by its very bytes.
            let same_body = self.put.iter().find(|(_, body)| **body == message.body);
            message.id = message.id.or_else(|| same_body.map(|(id, _)| id.clone()));
            self.held.entry(place.clone()).or_default().push(message);
        }
    }

    fn put_back(&mut self, place: &Place, id: &str, message: &Seen) {
        for queue in [Queue::Source, Queue::DeadLetters] {
            let place = Place {
                queue,
                ..place.clone()
            };
            let held = self.held.entry(place).or_default();
            if let Some(index) = held.iter().position(|m| m.id.as_deref() == Some(id)) {
                held.remove(index);
                break;
            }
        }
        let aborted =
            matches!(self.action(), Some(Action::Tamper(t)) if t.change == Change::Aborted);
        if let Some(send) = self.sends.get_mut(id) {
            send.withdrawn = aborted;
        }
        self.put.insert(id.to_owned(), message.body.clone());
        self.current.acted = true;
        self.redelivery_provoked = true;
    }
}

impl Send {
    fn new(channel: &str, told: Moment) -> Self {
        Self {
            from: None,
            channel: channel.to_owned(),
            key: None,
            padding: 0,
            headers: Default::default(),
            withdrawn: false,
            told,
            deferred_by: None,
            outcome: None,
            items: Vec::new(),
        }
    }
}
