//! The transport over loopback sockets, against itself and against peers that write ZMTP by hand.

mod bus;
mod guard;
mod life_cycle;
mod peer;
mod receiving;
mod replies;
mod rig;
mod sending;
