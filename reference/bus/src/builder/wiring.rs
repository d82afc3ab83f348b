//! Resolves declarations into routes, and gathers every complaint on the way.

use std::collections::HashMap;
use std::sync::Arc;

use busproof_wire::{Text, naming};
use indexmap::{IndexMap, IndexSet};

use super::{BusBuilder, Intake, Outbound};
use crate::bus::{Link, Wiring};
use crate::inbound::{Feed, Handler, Router};
use crate::outbound::{Route, RouteKey, Routes};
use crate::serializer::Payloads;
use crate::settings::zero_counts;
use crate::transport::{Audience, SubscriptionSpec, Transport, Usage};
use crate::{ConfigError, Endpoint, Operation, OperationKind, Serializer, Settings};

pub(super) fn key(name: &str) -> String {
    name.trim().to_lowercase()
}

pub(super) fn wire(builder: BusBuilder) -> Result<Wiring, ConfigError> {
    let BusBuilder {
        application,
        settings,
        transports,
        serializers,
        inbound,
        outbound,
        filters,
        authorizer,
    } = builder;
    let mut wirer = Wirer::new(application, settings, transports);
    for (name, serializer) in serializers {
        wirer.set_serializer(&name, serializer);
    }
    for (Endpoint { operation, service }, intake) in inbound {
        if authorizer.is_none() && !operation.permissions.is_empty() {
            wirer.complain(format!(
                "`{operation}` requires a permission, and the bus has no authorizer"
            ));
        }
        let service = filters
            .iter()
            .rev()
            .fold(service, |inner, wrap| wrap(inner));
        let operation = Arc::new(operation);
        wirer.add_handler(Handler { operation, service }, &intake);
    }
    outbound
        .into_iter()
        .for_each(|declared| wirer.add_routes(declared));
    let Wirer {
        settings,
        mut links,
        feeds,
        routes,
        mut problems,
        ..
    } = wirer;
    let feeds = share_channels(feeds);
    for feed in &feeds {
        links[feed.link].usage.subscriptions.push(feed.spec.clone());
    }
    for link in &mut links {
        for channels in [&mut link.usage.sends, &mut link.usage.publishes] {
            *channels = Vec::from_iter(IndexSet::<_>::from_iter(channels.drain(..)));
        }
        link.usage.serves = link.served.keys().cloned().collect();
        let complaints = link.transport.check(&link.usage).into_iter();
        problems.extend(complaints.map(|problem| format!("transport `{}`: {problem}", link.name)));
    }
    if !problems.is_empty() {
        let problems = problems.into_iter().collect();
        return Err(ConfigError { problems });
    }
    Ok(Wiring {
        settings,
        links,
        feeds,
        routes,
        authorizer,
    })
}

struct Wirer {
    application: Text,
    settings: Settings,
    links: Vec<Link>,
    /// Handlers on one transport, channel and audience share one subscription.
    feeds: IndexMap<(usize, Text, Audience), Feed>,
    routes: HashMap<RouteKey, Routes>,
    problems: IndexSet<String>,
}

impl Wirer {
    fn new(
        application: Text,
        settings: Settings,
        transports: Vec<(String, Arc<dyn Transport>)>,
    ) -> Self {
        let mut wirer = Self {
            problems: settings.problems().into_iter().collect(),
            application,
            settings,
            links: Vec::new(),
            feeds: IndexMap::new(),
            routes: HashMap::new(),
        };
        if wirer.application.trim().is_empty() {
            wirer.complain("the application's name is blank");
        }
        for (name, transport) in transports {
            if name.is_empty() {
                wirer.complain("a transport's name is blank");
            } else if wirer.links.iter().any(|link| link.name == name) {
                wirer.complain(format!("two transports are named `{name}`"));
            }
            let usage = Usage {
                dotnet: wirer.settings.dotnet,
                ..Usage::new(wirer.application.clone())
            };
            wirer.links.push(Link {
                name,
                transport,
                usage,
                served: IndexMap::new(),
                payloads: Payloads::default(),
            });
        }
        wirer
    }

    fn complain(&mut self, problem: impl Into<String>) {
        self.problems.insert(problem.into());
    }

    fn set_serializer(&mut self, name: &str, serializer: Arc<dyn Serializer>) {
        let Some(link) = self.links.iter_mut().find(|link| link.name == name) else {
            return self.complain(format!(
                "a serializer names the transport `{name}`, which was not added"
            ));
        };
        link.payloads = Payloads(Some(serializer));
        link.usage.custom_serializer = true;
    }

    fn check_names(&mut self, operation: &Operation) {
        let Operation {
            channel,
            contract,
            method,
            ..
        } = operation;
        let names = [Some(channel), Some(contract), method.as_ref()];
        if names
            .into_iter()
            .flatten()
            .any(|name| name.trim().is_empty())
        {
            self.complain(format!("`{operation}` has a blank name or channel"));
        }
        if self.settings.dotnet && operation.named_by_default {
            self.complain(format!(
                "`{operation}` goes by a Rust name, which no .NET peer has; give it a `name`"
            ));
        }
        if channel.starts_with(naming::REPLY_PREFIX) || channel.starts_with(naming::STREAM_PREFIX) {
            self.complain(format!(
                "`{operation}` is on `{channel}`, which is kept for replies"
            ));
        }
    }

    /// The transport that was named, or else the only one that is `able`.
    fn choose(
        &mut self,
        operation: &Operation,
        verb: &str,
        named: Option<&str>,
        able: impl Fn(&dyn Transport) -> bool,
    ) -> Option<usize> {
        self.check_names(operation);
        let named = named.map(key);
        let links = self.links.iter().enumerate();
        let candidates =
            links.filter(|(_, link)| named.as_ref().is_none_or(|name| *name == link.name));
        let (able, unable): (Vec<_>, Vec<_>) =
            candidates.partition(|(_, link)| able(&*link.transport));
        let problem = match (&able[..], &named) {
            ([(index, _)], _) | ([(index, _), ..], Some(_)) => return Some(*index),
            ([], Some(name)) if unable.is_empty() => {
                format!("`{operation}` names the transport `{name}`, which was not added")
            }
            ([], Some(name)) => format!("transport `{name}` cannot {verb} `{operation}`"),
            ([], None) => format!("no transport can {verb} `{operation}`"),
            (several, None) => {
                let names: Vec<_> = several.iter().map(|(_, link)| &link.name).collect();
                format!("several transports can {verb} `{operation}`; name one of {names:?}")
            }
        };
        self.complain(problem);
        None
    }

    fn add_handler(&mut self, handler: Handler, intake: &Intake) {
        let operation = handler.operation.clone();
        self.check_intake(&operation, intake);
        let replies = operation.kind.awaits_reply();
        let able = |transport: &dyn Transport| {
            let queues =
                transport.subscriber().is_some() && (!replies || transport.sender().is_some());
            queues || transport.server().is_some()
        };
        let Some(link) = self.choose(&operation, "serve", intake.transport.as_deref(), able) else {
            return;
        };
        let Link {
            transport, usage, ..
        } = &mut self.links[link];
        match transport.server() {
            Some(_) => usage.served.push(Operation::clone(&operation)),
            None => usage.awaits_replies |= operation.kind == OperationKind::Stream,
        }
        let router = match transport.server() {
            Some(_) => self.links[link]
                .served
                .entry(operation.channel.clone())
                .or_default(),
            None => &mut self.feed(link, &operation, intake).router,
        };
        if !router.add(handler) {
            let name = &self.links[link].name;
            let remedy = match operation.kind {
                OperationKind::Event => "; on a queue, give one of them a group of its own",
                _ => "",
            };
            self.complain(format!(
                "`{operation}` has two handlers on transport `{name}`{remedy}"
            ));
        }
    }

    fn check_intake(&mut self, operation: &Operation, intake: &Intake) {
        let zeros = zero_counts([
            ("concurrency", intake.concurrency),
            ("prefetch", intake.prefetch),
        ]);
        self.problems
            .extend(zeros.map(|problem| format!("`{operation}`: {problem}")));
        if operation.kind != OperationKind::Event && (intake.group.is_some() || intake.per_replica)
        {
            self.complain(format!(
                "`{operation}` is a method, and only events have groups"
            ));
        }
        if intake
            .group
            .as_ref()
            .is_some_and(|group| group.trim().is_empty())
        {
            self.complain(format!("`{operation}` has a blank group"));
        }
    }

    fn feed(&mut self, link: usize, operation: &Operation, intake: &Intake) -> &mut Feed {
        let group = operation.group(intake.group.as_deref().unwrap_or(&self.application));
        let audience = match intake.per_replica {
            true => Audience::Replica(group),
            false => Audience::Group(group),
        };
        let prefetch = intake.prefetch.unwrap_or(self.settings.prefetch);
        let usual = if operation.kind.awaits_reply() {
            prefetch
        } else {
            1
        };
        let concurrency = intake
            .concurrency
            .or(self.settings.concurrency)
            .unwrap_or(usual);
        let channel = &operation.channel;
        let feed = self
            .feeds
            .entry((link, channel.clone(), audience.clone()))
            .or_insert_with(|| Feed {
                link,
                spec: SubscriptionSpec {
                    dead_letters: self.settings.dead_letters,
                    ..SubscriptionSpec::new(channel.clone(), audience, prefetch)
                },
                concurrency,
                router: Router::default(),
                siblings: Router::default(),
            });
        // Where methods share a channel the stricter limit holds, so that none is exceeded.
        feed.spec.prefetch = feed.spec.prefetch.min(prefetch);
        feed.concurrency = feed.concurrency.min(concurrency);
        feed
    }

    fn add_routes(&mut self, declared: Outbound) {
        let Outbound {
            key,
            operations,
            transport,
        } = declared;
        let routes = operations
            .into_iter()
            .filter_map(|operation| self.route(operation, transport.as_deref()));
        let routes: Routes = routes.map(Arc::new).collect();
        let earlier = self.routes.insert(key.clone(), routes.clone());
        if earlier.is_some_and(|earlier| earlier != routes) {
            self.complain(format!("`{key}` is declared twice, in different ways"));
        }
    }

    fn route(&mut self, operation: Operation, transport: Option<&str>) -> Option<Route> {
        let replies = operation.kind.awaits_reply();
        let direct = |transport: &dyn Transport| match operation.kind {
            OperationKind::Stream => transport.streamer().is_some(),
            _ => transport.requester().is_some(),
        };
        let able = |transport: &dyn Transport| {
            let queues =
                transport.sender().is_some() && (!replies || transport.subscriber().is_some());
            queues || direct(transport)
        };
        let index = self.choose(&operation, "send", transport, able)?;
        let link = &mut self.links[index];
        link.usage.sends.push(operation.channel.clone());
        if operation.kind == OperationKind::Event {
            link.usage.publishes.push(operation.channel.clone());
        }
        link.usage.awaits_replies |= replies && !direct(&*link.transport);
        link.usage.called.push(operation.clone());
        Some(Route {
            operation,
            link: index,
        })
    }
}

/// Tells each subscription what the others on its channel handle.
fn share_channels(feeds: IndexMap<(usize, Text, Audience), Feed>) -> Vec<Arc<Feed>> {
    let mut by_channel = HashMap::<_, Router>::new();
    for feed in feeds.values() {
        let all = by_channel
            .entry((feed.link, feed.spec.channel.clone()))
            .or_default();
        all.absorb(&feed.router);
    }
    let feeds = feeds.into_values().map(|feed| Feed {
        siblings: by_channel[&(feed.link, feed.spec.channel.clone())].clone(),
        ..feed
    });
    feeds.map(Arc::new).collect()
}
