//! What Terraform derives and checks, mirrored from its `objchange` package.

pub mod ignored;
pub mod proposed;
#[cfg(test)]
mod tests;
pub mod validity;
pub mod written;
