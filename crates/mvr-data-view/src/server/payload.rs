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
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};
use mvr_data::error::{catch_bugs, guard_decoder};
use mvr_data::format::media::extensions_of;
use mvr_data::text::shortened;
use mvr_data::{Component, Error, ErrorKind, RawObject, Result};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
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
/// File systems take 255 bytes, and a character has up to four.
const MOST_NAME_CHARS: usize = 60;

struct Payload {
    bytes: Bytes,
    media_type: String,
    /// `inline` or `attachment`.
    disposition: &'static str,
    file_name: String,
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
    let file_name = utf8_percent_encode(&payload.file_name, NON_ALPHANUMERIC);
    let disposition = format!("{}; filename*=UTF-8''{file_name}", payload.disposition);
    let response_headers = [
        (CONTENT_TYPE, payload.media_type.as_str()),
        (CONTENT_DISPOSITION, &disposition),
        (CONTENT_SECURITY_POLICY, PAYLOAD_POLICY),
        (ACCEPT_RANGES, "bytes"),
    ];
    (response_headers, wanted_range(payload.bytes, &headers)).into_response()
}

fn read(collection: &Collection, link: &PayloadLink) -> Result<Payload> {
    let unknown = || Error::new(ErrorKind::UnknownId, "there is no such component");
    let object = collection.content(link.of, &link.id)?.ok_or_else(unknown)?;
    let component = object.components.get(link.component).ok_or_else(unknown)?;
    let bytes = Bytes::from_owner(component.read()?);
    let medium = Medium::of(component);
    // A picture that cannot be decoded here, such as an SVG, is left to the browser.
    if let (Medium::Picture, Some(size)) = (medium, link.size)
        && let Ok(Some(png)) = guard_decoder(|| redrawn(&bytes, size).map_err(Error::external))
    {
        let file_name = file_name(&object, component, "image/png");
        return Ok(Payload { bytes: png.into(), media_type: "image/png".into(), disposition: "inline", file_name });
    }
    let (media_type, disposition) = match medium {
        Medium::Picture | Medium::Sound | Medium::Video => (media_type_of(component), "inline"),
        Medium::Text | Medium::Metadata => ("text/plain; charset=utf-8".into(), "inline"),
        Medium::Other => ("application/octet-stream".into(), "attachment"),
    };
    Ok(Payload { bytes, media_type, disposition, file_name: file_name(&object, component, &media_type_of(component)) })
}

/// The object's ID, the component's name if another has the same type, and the type's extension.
fn file_name(object: &RawObject, component: &Component, media_type: &str) -> String {
    let extensions = extensions_of(media_type);
    // An ID is often the name of the file that was imported.
    let own = object.object_id.rsplit_once('.').filter(|(_, own)| extensions.contains(&&*own.to_lowercase()));
    let (stem, extension) = own.unwrap_or((&object.object_id, extensions.first().unwrap_or(&"bin")));
    let mut stem = shortened(stem, MOST_NAME_CHARS);
    if object.components.iter().filter(|other| other.media_type == component.media_type).count() > 1 {
        stem = format!("{stem}-{}", component.component_id);
    }
    let is_unsafe = |character: char| !character.is_alphanumeric() && !"-_. ".contains(character);
    format!("{}.{extension}", stem.replace(is_unsafe, "_"))
}

/// A PNG that is upright, and no larger than `size`. `None` if a browser shows the stored bytes just as well.
fn redrawn(bytes: &[u8], size: Size) -> ImageResult<Option<Vec<u8>>> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let format = reader.format();
    let mut decoder = reader.into_decoder()?;
    let orientation = decoder.orientation()?;
    let longest_side = match (size, format, orientation) {
        (Size::Thumbnail, ..) => 256,
        // Only a JPEG is turned by every browser as its metadata asks.
        (Size::Large, Some(ImageFormat::Jpeg), _) => return Ok(None),
        (Size::Large, Some(ImageFormat::Png | ImageFormat::WebP), Orientation::NoTransforms) => return Ok(None),
        (Size::Large, ..) => 4096,
    };
    image::Limits::default().reserve(decoder.total_bytes())?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    if picture.width().max(picture.height()) > longest_side {
        picture = picture.thumbnail(longest_side, longest_side);
    }
    picture.apply_orientation(orientation);
    let mut png = Cursor::new(Vec::new());
    picture.into_rgba8().write_to(&mut png, ImageFormat::Png)?;
    Ok(Some(png.into_inner()))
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
