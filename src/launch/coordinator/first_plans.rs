//! What the plan before an apply has planned, for the proxies that plan it again.

use std::collections::HashMap;
use std::path::Path;

use super::replacements::is_alive;
use crate::launch::plan_file;

/// Advice is not worth more memory than this.
const MAX_BYTES: usize = 32 << 20;

/// The process that made it, unless it is from the saved plan, and its msgpack.
type FirstPlan = (Option<i32>, Vec<u8>);

#[derive(Default)]
pub struct FirstPlans {
    by_type: HashMap<String, Vec<FirstPlan>>,
    bytes: usize,
    has_read_file: bool,
}

impl FirstPlans {
    pub fn add(&mut self, proxy: Option<i32>, type_name: String, planned: Vec<u8>) {
        self.bytes += planned.len();
        match self.bytes > MAX_BYTES {
            true => self.by_type.clear(),
            false => self.by_type.entry(type_name).or_default().push((proxy, planned)),
        }
    }

    pub fn of(&mut self, type_name: &str, saved_plan: Option<&Path>) -> Vec<Vec<u8>> {
        if let Some(path) = saved_plan.filter(|_| !std::mem::replace(&mut self.has_read_file, true))
        {
            _ = plan_file::each_planned(path, |type_name, planned| {
                self.add(None, type_name.into(), planned.into())
            });
        }
        let all = self.by_type.get(type_name).into_iter().flatten();
        all.filter(|(proxy, _)| !proxy.as_ref().is_some_and(is_alive))
            .map(|(_, it)| it.clone())
            .collect()
    }
}
