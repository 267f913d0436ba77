//! Lets the pages of listed origins read the API's answers. Cookies never count, so each still needs a key.

use std::time::Duration;

use axum::Router;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer, ExposeHeaders};

const PREFLIGHT_KEPT: Duration = Duration::from_secs(3600);

pub fn open_to(origins: &[String], routes: Router) -> Router {
    if origins.is_empty() {
        return routes;
    }
    let cors = CorsLayer::new()
        .allow_origin(AllowOrigin::list(origins.iter().filter_map(|origin| origin.parse().ok())))
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(ExposeHeaders::any())
        .max_age(PREFLIGHT_KEPT);
    routes.layer(cors)
}
