//! What every subject uses: errors, names, limits, JSON and text.
//! Nothing here knows what an Agent or a call is.

pub mod address;
mod any_case;
pub mod decimal;
pub mod document;
pub mod dollars;
pub mod error;
pub mod expression;
pub mod fields;
pub mod harmless;
pub mod html;
pub mod json;
pub mod limits;
pub mod names;
pub mod odd_spaces;
pub mod page;
pub mod usage;
pub mod yaml;
