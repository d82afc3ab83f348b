//! The two endpoints of each ZeroMQ server, and the links that lead to them.

use std::io;

use busproof_fixtures::{FaultProxy, ReservedPort};

use crate::harness::Sockets;

/// The suite chooses the ports, so that they stay the same over a relaunch and two nodes can be
/// told to bind the same ones.
pub(super) struct Endpoints {
    router: ReservedPort,
    publisher: ReservedPort,
    /// The node's usual link leads to its router.
    pub publisher_link: FaultProxy,
}

impl Endpoints {
    pub async fn reserve() -> io::Result<Self> {
        let (mut router, mut publisher) = (ReservedPort::new()?, ReservedPort::new()?);
        router.lend();
        publisher.lend();
        Ok(Self {
            router,
            publisher,
            publisher_link: FaultProxy::bind().await?,
        })
    }

    pub fn own(&self) -> Sockets {
        Sockets {
            router: self.router.address(),
            publisher: self.publisher.address(),
        }
    }

    pub fn via(&self, router_link: &FaultProxy) -> Sockets {
        Sockets {
            router: router_link.address(),
            publisher: self.publisher_link.address(),
        }
    }

    pub fn route(&self, router_link: &FaultProxy) {
        router_link.forward_to(self.router.address().to_string());
        self.publisher_link
            .forward_to(self.publisher.address().to_string());
    }
}
