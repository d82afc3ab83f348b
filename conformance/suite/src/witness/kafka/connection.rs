use bytes::{BufMut, Bytes, BytesMut};
use kafka_protocol::messages::{RequestHeader, ResponseHeader};
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion, Request};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::witness::WitnessError;

pub(super) struct KafkaConnection(TcpStream);

impl KafkaConnection {
    pub async fn open(address: &str) -> Result<Self, WitnessError> {
        Ok(Self(TcpStream::connect(address).await?))
    }

    pub async fn ask<R: Request>(
        &mut self,
        version: i16,
        request: &R,
    ) -> Result<R::Response, WitnessError> {
        let header = RequestHeader::default()
            .with_request_api_key(R::KEY)
            .with_request_api_version(version)
            .with_client_id(Some("busproof".into()));
        let mut frame = BytesMut::new();
        frame.put_u32(0);
        header.encode(&mut frame, R::header_version(version))?;
        request.encode(&mut frame, version)?;
        let size = frame.len() as u32 - 4;
        frame[..4].copy_from_slice(&size.to_be_bytes());
        self.0.write_all(&frame).await?;
        let mut payload = vec![0; self.0.read_u32().await? as usize];
        self.0.read_exact(&mut payload).await?;
        let mut payload = Bytes::from(payload);
        ResponseHeader::decode(&mut payload, R::Response::header_version(version))?;
        Ok(R::Response::decode(&mut payload, version)?)
    }
}
