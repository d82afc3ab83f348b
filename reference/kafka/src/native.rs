//! The few calls into librdkafka that rdkafka does not offer, or offers in a form that can panic
//! or block without end. All of the crate's `unsafe` is here.
#![allow(unsafe_code)]

pub mod admin;
pub mod headers;

use std::ptr;
use std::time::Duration;

use rdkafka::bindings as sys;
use rdkafka::client::Client;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::message::BorrowedMessage;
use rdkafka::{ClientContext, TopicPartitionList};

/// Begins a commit whose result reaches [`ConsumerContext::commit_callback`]. rdkafka's own
/// asynchronous commit reports nothing, and its synchronous one has no time limit.
pub fn commit<C: ConsumerContext>(
    consumer: &BaseConsumer<C>,
    offsets: &TopicPartitionList,
) -> Result<(), RDKafkaErrorCode> {
    let client = consumer.client().native_ptr();
    // SAFETY: the client outlives the call, which copies the offsets and takes its own reference
    // to the queue.
    unsafe {
        let queue = sys::rd_kafka_queue_get_consumer(client);
        let queue = Owned::new(queue, sys::rd_kafka_queue_destroy)?;
        checked(sys::rd_kafka_commit_queue(
            client,
            offsets.ptr(),
            queue.pointer,
            None,
            ptr::null_mut(),
        ))
    }
}

/// Replaces each time in `list` by its offset. rdkafka offers this only on a consumer.
pub fn offsets_for_times(
    client: &Client<impl ClientContext>,
    list: &mut TopicPartitionList,
    patience: Duration,
) -> Result<(), RDKafkaErrorCode> {
    let (client, patience) = (client.native_ptr(), millis(patience));
    // SAFETY: both outlive the call, and nothing else can see the list meanwhile.
    checked(unsafe { sys::rd_kafka_offsets_for_times(client, list.ptr(), patience) })
}

/// Whether a record that failed was refused or never sent, on every try.
pub fn is_surely_not_stored(record: &BorrowedMessage<'_>) -> bool {
    // SAFETY: the record outlives the call.
    let status = unsafe { sys::rd_kafka_message_status(record.ptr()) };
    status == sys::rd_kafka_msg_status_t::RD_KAFKA_MSG_STATUS_NOT_PERSISTED
}

fn millis(duration: Duration) -> i32 {
    i32::try_from(duration.as_millis()).unwrap_or(i32::MAX)
}

fn checked(code: sys::rd_kafka_resp_err_t) -> Result<(), RDKafkaErrorCode> {
    match code.into() {
        RDKafkaErrorCode::NoError => Ok(()),
        code => Err(code),
    }
}

/// An object of librdkafka's, destroyed when this is dropped.
struct Owned<T> {
    pointer: *mut T,
    destroy: unsafe extern "C" fn(*mut T),
}

impl<T> Owned<T> {
    /// # Safety
    ///
    /// `pointer` is null, or is the caller's to pass to `destroy`.
    unsafe fn new(
        pointer: *mut T,
        destroy: unsafe extern "C" fn(*mut T),
    ) -> Result<Self, RDKafkaErrorCode> {
        match pointer.is_null() {
            true => Err(RDKafkaErrorCode::InvalidArgument),
            false => Ok(Self { pointer, destroy }),
        }
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: by the contract of `new`.
        unsafe { (self.destroy)(self.pointer) }
    }
}

/// # Safety
///
/// Unless `count` is zero, `first` points at that many values, which last for `'a`.
unsafe fn slice<'a, T>(first: *const T, count: usize) -> &'a [T] {
    match count {
        0 => &[],
        // SAFETY: by this function's contract.
        _ => unsafe { std::slice::from_raw_parts(first, count) },
    }
}
