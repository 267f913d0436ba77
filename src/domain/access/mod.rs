//! Who is asking, and with which key; the credentials in the vault,
//! and how their secrets are kept out of what a model reads.

pub mod caller;
pub mod credential;
pub mod end_user;
pub mod identity;
pub mod key;
pub mod oauth;
pub mod secret;
pub mod service_account;
pub mod sign_in;
