//! Rules that would remove the noise from a plan.
