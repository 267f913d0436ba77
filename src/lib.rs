mod domain;
mod engine;
mod outbound;
mod service;
mod skills;
mod store;
