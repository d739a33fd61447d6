//! A component's bytes, sent so that nothing in them can run.

use std::io::Cursor;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::header::{
    ACCEPT_RANGES, CONTENT_DISPOSITION, CONTENT_RANGE, CONTENT_SECURITY_POLICY, CONTENT_TYPE, RANGE,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};
use mvr_data::error::{catch_bugs, guard_decoder};
use mvr_data::{Error, ErrorKind, Result};
use tokio::sync::Semaphore;

use crate::links::{PayloadLink, Size};
use crate::pages::states::status_of;
use crate::site::{Collection, Site};
use crate::widgets::{Medium, media_type_of};

/// The content security policy of payloads. An SVG in a tab of its own is a document, and gets no script, origin or
/// network.
const PAYLOAD_POLICY: &str = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/// A decoded picture may take 512 MiB, so only a few are decoded at once.
static READERS: Semaphore = Semaphore::const_new(4);

struct Payload {
    bytes: Bytes,
    media_type: String,
    /// `inline` or `attachment`.
    disposition: &'static str,
}

pub(super) async fn send(
    State(site): State<Arc<Site>>,
    Query(link): Query<PayloadLink>,
    headers: HeaderMap,
) -> Response {
    let permit = READERS.acquire().await;
    let read = move || {
        let _permit = permit;
        catch_bugs(|| read(&site.collection, &link))
    };
    let payload = match tokio::task::spawn_blocking(read).await.map_err(Error::external).flatten() {
        Ok(payload) => payload,
        Err(error) => return (status_of(&error), error.to_string()).into_response(),
    };
    let response_headers = [
        (CONTENT_TYPE, payload.media_type.as_str()),
        (CONTENT_DISPOSITION, payload.disposition),
        (CONTENT_SECURITY_POLICY, PAYLOAD_POLICY),
        (ACCEPT_RANGES, "bytes"),
    ];
    (response_headers, wanted_range(payload.bytes, &headers)).into_response()
}

fn read(collection: &Collection, link: &PayloadLink) -> Result<Payload> {
    let object = collection.content(link.of, &link.id)?;
    let Some(component) = object.as_ref().and_then(|object| object.components.get(link.component)) else {
        return Err(Error::new(ErrorKind::UnknownId, "there is no such component"));
    };
    let bytes = Bytes::from_owner(component.read()?);
    let medium = Medium::of(component);
    // A picture that cannot be decoded here, such as an SVG, is left to the browser.
    if let (Medium::Picture, Some(size)) = (medium, link.size)
        && let Ok(png) = guard_decoder(|| resized(&bytes, size).map_err(Error::external))
    {
        return Ok(Payload { bytes: png.into(), media_type: "image/png".into(), disposition: "inline" });
    }
    let (media_type, disposition) = match medium {
        Medium::Picture | Medium::Sound | Medium::Video => (media_type_of(component), "inline"),
        Medium::Text | Medium::Metadata => ("text/plain; charset=utf-8".into(), "inline"),
        Medium::Other => ("application/octet-stream".into(), "attachment"),
    };
    Ok(Payload { bytes, media_type, disposition })
}

/// A PNG that is upright, and no larger than `size`.
fn resized(bytes: &[u8], size: Size) -> ImageResult<Vec<u8>> {
    let longest_side = match size {
        Size::Thumbnail => 256,
        Size::Large => 2048,
    };
    let mut decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    if picture.width().max(picture.height()) > longest_side {
        picture = picture.thumbnail(longest_side, longest_side);
    }
    picture.apply_orientation(orientation);
    let mut png = Cursor::new(Vec::new());
    picture.into_rgba8().write_to(&mut png, ImageFormat::Png)?;
    Ok(png.into_inner())
}

/// Answers with the range that a player asks for in order to seek. Anything but one valid range gets all the bytes.
fn wanted_range(bytes: Bytes, headers: &HeaderMap) -> Response {
    let header = headers.get(RANGE).and_then(|header| header.to_str().ok());
    let ranges = header.and_then(|header| http_range_header::parse_range_header(header).ok());
    let ranges = ranges.and_then(|ranges| ranges.validate(bytes.len() as u64).ok());
    match ranges.as_deref() {
        Some([range]) if !bytes.is_empty() => {
            let content_range = format!("bytes {}-{}/{}", range.start(), range.end(), bytes.len());
            let slice = bytes.slice(*range.start() as usize..=*range.end() as usize);
            (StatusCode::PARTIAL_CONTENT, [(CONTENT_RANGE, content_range)], slice).into_response()
        }
        _ => bytes.into_response(),
    }
}
