//! Reading headers whose names are bytes. rdkafka panics on a name that is not UTF-8.

use std::ffi::CStr;
use std::ptr;

use rdkafka::bindings as sys;
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::message::BorrowedMessage;

use super::{checked, slice};

/// A name, and a value unless that is null.
pub type RawHeader<'a> = (&'a [u8], Option<&'a [u8]>);

/// The headers of a record, in order. librdkafka ends a name at its first NUL.
pub fn read<'m>(message: &'m BorrowedMessage<'_>) -> Result<Vec<RawHeader<'m>>, RDKafkaErrorCode> {
    let mut list = ptr::null_mut();
    // SAFETY: the list and all that it points at belong to the message, and nothing changes them.
    unsafe {
        match checked(sys::rd_kafka_message_headers(message.ptr(), &mut list)) {
            Err(RDKafkaErrorCode::NoEnt) => return Ok(Vec::new()),
            other => other?,
        }
        let count = sys::rd_kafka_header_cnt(list);
        let mut headers = Vec::with_capacity(count);
        for index in 0..count {
            let (mut name, mut value, mut size) = (ptr::null(), ptr::null(), 0);
            checked(sys::rd_kafka_header_get_all(
                list, index, &mut name, &mut value, &mut size,
            ))?;
            let value = (!value.is_null()).then(|| slice(value.cast::<u8>(), size));
            headers.push((CStr::from_ptr(name).to_bytes(), value));
        }
        Ok(headers)
    }
}
