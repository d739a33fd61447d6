//! Routes each request to its page.

use std::net::TcpListener;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use axum::Router;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, SET_COOKIE};
use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use mvr_data::{Error, ErrorKind, Result, progress};

use super::jobs::{JobState, Jobs};
use super::{guard, payload};
use crate::links::{Detour, Link, PayloadLink};
use crate::pages::{self, Failure, Page, states};
use crate::site::Site;

/// How often the server checks whether it is to stop.
const TICK: Duration = Duration::from_millis(50);

/// What all requests share.
struct Server {
    site: Arc<Site>,
    jobs: Jobs<Page>,
}

pub(crate) fn serve(listener: TcpListener, site: Site, secret: &str) -> Result<()> {
    let server = Arc::new(Server { site: site.into(), jobs: Jobs::default() });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let outcome = runtime.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        tokio::spawn(axum::serve(listener, router(server.clone(), secret)).into_future());
        loop {
            progress::check_cancelled()?;
            tokio::time::sleep(TICK).await;
        }
    });
    server.jobs.cancel_all();
    runtime.shutdown_background();
    outcome
}

fn router(server: Arc<Server>, secret: &str) -> Router {
    let asset = |media_type: &'static str, text: &'static str| get(async move || ([(CONTENT_TYPE, media_type)], text));
    let pages = Router::new()
        .merge(page_route(pages::overview))
        .merge(page_route(pages::list))
        .merge(page_route(pages::object))
        .merge(page_route(pages::query))
        .merge(page_route(pages::ask))
        .merge(page_route(pages::why))
        .merge(page_route(pages::runs))
        .route(route_of::<PayloadLink>(), get(payload::send).with_state(server.site.clone()))
        .route("/style.css", asset("text/css; charset=utf-8", include_str!("../../assets/style.css")))
        .route("/icon.svg", asset("image/svg+xml", include_str!("../../assets/icon.svg")));
    let guard = axum::middleware::from_fn_with_state(format!("/{secret}"), guard::guard);
    Router::new().nest(&format!("/{secret}/"), pages).fallback(unknown_page).layer(guard).with_state(server)
}

fn route_of<L: Link>() -> &'static str {
    L::PATH.trim_start_matches('.')
}

type MakePage<L> = fn(&Site, L) -> Result<Page, Failure>;

fn page_route<L: Link>(make: MakePage<L>) -> Router<Arc<Server>> {
    Router::new().route(route_of::<L>(), get(move |State(server), uri, link| answer(server, uri, link, make)))
}

async fn answer<L: Link>(
    server: Arc<Server>,
    uri: Uri,
    link: Result<Query<L>, QueryRejection>,
    make: MakePage<L>,
) -> Response {
    let link = match link {
        Ok(Query(link)) => link,
        Err(rejection) => return send(&server.site, states::failed(Error::invalid(rejection.body_text()).into())),
    };
    if let Some(detour) = uri.query().and_then(Detour::among) {
        if let Detour::AgreeToFetch = detour {
            server.site.collection.allow_fetching_tables();
        }
        return Redirect::to(&link.href()).into_response();
    }
    let address = link.address();
    let for_job = server.clone();
    let work = move || states::catch_failure(|| make(&for_job.site, link));
    let page = match server.jobs.join_or_start(address.clone(), work).await {
        JobState::Done(page) => page,
        JobState::Running(stage) => states::waiting(stage, &address),
    };
    let response = send(&server.site, page);
    if L::ANSWERS_A_BOX { fetched_again_on_back(response) } else { response }
}

/// Keeps a page out of the browser's back-forward cache, which would show the next words over this page's results.
///
/// Chromium keeps even a `no-store` page there, unless a cookie has changed since.
fn fetched_again_on_back(response: Response) -> Response {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
    let cookie = format!("shown={now}; HttpOnly; SameSite=Strict");
    ([(CACHE_CONTROL, "no-store".to_owned()), (SET_COOKIE, cookie)], response).into_response()
}

async fn unknown_page(State(server): State<Arc<Server>>) -> Response {
    send(&server.site, states::failed(Error::new(ErrorKind::UnknownId, "there is no such page").into()))
}

fn send(site: &Site, page: Page) -> Response {
    match page.in_layout(site) {
        Ok(html) => (page.status, Html(html)).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}
