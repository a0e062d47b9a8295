//! The writes that the server reported, against those that the tenant received.

use std::collections::{HashMap, HashSet};

use scapi_demo::Request;

#[derive(Default)]
pub struct WriteLedger {
    requests: usize,
    /// How far each program says that its write got, by the program's number.
    reported: HashMap<usize, String>,
    arrived_from_programs: HashSet<usize>,
    /// For each brand, how many more applies reported it than requests brought it. No brand is used twice.
    unmatched_brands: HashMap<String, isize>,
    arrived_from_applies: usize,
}

impl WriteLedger {
    pub fn note_reported(&mut self, number: usize, status: &str) {
        self.reported.insert(number, status.to_owned());
    }

    pub fn note_applied(&mut self, brand: &str) {
        *self.unmatched_brands.entry(brand.to_owned()).or_default() += 1;
    }

    pub fn note_arrived(&mut self, requests: Vec<Request>) {
        for request in requests.iter().filter(|request| !request.is_oauth()) {
            self.requests += 1;
            if request.method == "GET" || request.path.ends_with("-search") {
                continue;
            }
            assert_eq!(request.method, "PATCH", "policy blocks every other write");
            let body = request.json();
            if let Some(brand) = body["brand"].as_str() {
                self.arrived_from_applies += 1;
                *self.unmatched_brands.entry(brand.to_owned()).or_default() -= 1;
            } else {
                let number = body["c_number"].as_u64().unwrap() as usize;
                assert!(self.arrived_from_programs.insert(number), "write {number} arrived twice");
            }
        }
        self.unmatched_brands.retain(|_, difference| *difference != 0);
    }

    pub fn check(&self) {
        for number in &self.arrived_from_programs {
            let status = self.reported.get(number).map(String::as_str);
            assert!(matches!(status, Some("completed" | "unknown")), "write {number} arrived as {status:?}");
        }
        for (number, status) in &self.reported {
            let has_arrived = self.arrived_from_programs.contains(number);
            assert!(status != "completed" || has_arrived, "write {number} never arrived");
        }
        let unmatched: Vec<_> = self.unmatched_brands.iter().take(10).collect();
        assert!(
            unmatched.is_empty(),
            "these were applied so many times more than they arrived: {unmatched:?}"
        );
        println!(
            "Requests: {}, with {} writes of programs and {} of applies, each sent once and reported",
            self.requests,
            self.arrived_from_programs.len(),
            self.arrived_from_applies
        );
    }
}
