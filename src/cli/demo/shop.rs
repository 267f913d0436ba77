//! The example shop, and a scripted model to talk to it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;

const ORDER_CENTS: u32 = 4200;

#[derive(Clone)]
pub struct Shop {
    pub url: String,
    pub token: String,
    /// Every refund request as it arrived. The shop does not deduplicate, so a second send would show.
    refunds: Arc<Mutex<Vec<Value>>>,
}

impl Shop {
    pub async fn start() -> Result<Self> {
        let socket = TcpListener::bind("127.0.0.1:0").await?;
        let token = format!("shop-{:x}", rand::random::<u128>());
        let shop = Self { url: format!("http://{}", socket.local_addr()?), token, refunds: Arc::default() };
        let routes = Router::new()
            .route("/orders/{id}", get(order))
            .route("/orders/{id}/refunds", post(refund))
            .route("/v1/chat/completions", post(scripted_turn))
            .with_state(shop.clone());
        tokio::spawn(axum::serve(socket, routes).into_future());
        Ok(shop)
    }

    pub fn refunds(&self) -> Vec<Value> {
        self.refunds.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn check(&self, headers: &HeaderMap, order: &str) -> Result<(), StatusCode> {
        match headers.get("authorization") {
            Some(given) if *given == format!("Bearer {}", self.token) => {
                (order == "7").then_some(()).ok_or(StatusCode::NOT_FOUND)
            }
            _ => Err(StatusCode::UNAUTHORIZED),
        }
    }
}

async fn order(
    State(shop): State<Shop>,
    headers: HeaderMap,
    Path(id): Path<String>,
) -> Result<Json<Value>, StatusCode> {
    shop.check(&headers, &id)?;
    Ok(Json(json!({"id": id, "item": "Teapot", "cents": ORDER_CENTS, "status": "delivered"})))
}

async fn refund(
    State(shop): State<Shop>,
    headers: HeaderMap,
    Path(id): Path<String>,
    Json(body): Json<BTreeMap<String, Value>>,
) -> Result<Json<Value>, StatusCode> {
    shop.check(&headers, &id)?;
    let mut refunds = shop.refunds.lock().unwrap_or_else(PoisonError::into_inner);
    let refund =
        json!({"id": format!("re_{}", refunds.len() + 1), "order_id": id, "cents": body.get("cents")});
    refunds.push(refund.clone());
    Ok(Json(refund))
}

/// Looks the order up, refunds what it cost, and reports the result.
async fn scripted_turn(Json(request): Json<Value>) -> Json<Value> {
    let results =
        request["messages"].as_array().into_iter().flatten().filter(|message| message["role"] == "tool");
    let results: Vec<Value> =
        results.filter_map(|message| serde_json::from_str(message["content"].as_str()?).ok()).collect();
    let call = |text: Option<&str>, name: &str, arguments: Value| {
        let call = json!({"id": format!("call_{}", results.len()), "type": "function", "function": {"name": name, "arguments": arguments.to_string()}});
        json!({"role": "assistant", "content": text, "tool_calls": [call]})
    };
    let say = |text: String| json!({"role": "assistant", "content": text});
    let message = match &results[..] {
        [] => call(None, "payments__get_order", json!({"order_id": "7"})),
        [order] => call(
            Some("Sorry about the teapot. I am asking for a full refund."),
            "payments__refund",
            json!({"order_id": "7", "cents": order["cents"]}),
        ),
        [.., refund] => match refund["cents"].as_u64() {
            Some(cents) => say(format!("I have refunded ${}.{:02} for order 7.", cents / 100, cents % 100)),
            None => say("The refund was not approved, so nothing was sent.".into()),
        },
    };
    Json(json!({"choices": [{"message": message}]}))
}
