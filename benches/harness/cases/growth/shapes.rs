//! Changes that are large in another way than one write to each of many resources.

use super::trial::{Trial, expect};
use crate::Result;

pub struct Shape {
    name: &'static str,
    /// It takes the size as its input, and returns how many writes it made.
    program: &'static str,
    is_applied: bool,
}

pub const SHAPES: [Shape; 6] = [
    Shape::new("Writes to one product", include_str!("../../../programs/shapes/one-product.js")),
    Shape::new("Fields in one write", include_str!("../../../programs/shapes/many-fields.js")),
    Shape::new("Items in one field", include_str!("../../../programs/shapes/long-list.js")),
    Shape::new("Prices deleted", include_str!("../../../programs/shapes/deleted-prices.js")),
    // The simulated tenant numbers the whole category anew for each, which would be all that an apply's time shows.
    Shape {
        is_applied: false,
        ..Shape::new(
            "Products placed in one category",
            include_str!("../../../programs/shapes/placed-products.js"),
        )
    },
    // The tenant answers each read and each write with the whole object, so its apply can't be linear.
    Shape {
        is_applied: false,
        ..Shape::new(
            "Fields that an object gains, ten in each write",
            include_str!("../../../programs/shapes/growing-object.js"),
        )
    },
];

impl Shape {
    const fn new(name: &'static str, program: &'static str) -> Self {
        Self { name, program, is_applied: true }
    }

    pub fn measure(&self, trial: &mut Trial) -> Result<()> {
        let (name, size) = (self.name, trial.size.to_string());
        let planned =
            trial.report(&format!("{name}: plan"), &["plan", "-e", self.program, "--input", &size])?;
        expect(&planned["summary"]["writes"], &planned["result"])?;
        if self.is_applied {
            let run = trial.apply(&format!("{name}: apply"), &planned)?;
            trial.command(&format!("{name}: undo"), &["undo", &run, "--yes"])?;
        }
        Ok(())
    }
}
