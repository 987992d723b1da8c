//! Help with writing a policy: suggested rules, explanations of a plan, and tests of the rules.

pub mod explanation;
pub mod hcl;
pub mod policy_tests;
pub mod suggest;
