//! Keys, roles and acting for customers; secrets and OAuth;
//! and the guard on addresses.

mod customers;
mod end_users;
mod keys;
mod master_key;
mod oauth;
mod private_network;
mod secrets;
mod sign_in;
mod sign_out;
