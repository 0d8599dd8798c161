//! JSON text and JSON Schema: reading, checking and generating.

mod changes;
mod decoding;
mod hostile;
mod oracle;
mod reading;
mod schemas;
mod upgrade;
