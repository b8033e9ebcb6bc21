//! Launching `far_field.cl`.

use tephrite::{Buffer, Complex64, Context, DeviceMatrix, Kernel, Launch, MatMut, MatRef, VecRef};

use super::Steps;
use crate::orientation::{Frame, Vector};
use crate::system::System;
use crate::{Result, work};

pub(super) struct DeviceSteps<'a> {
    cx: &'a Context,
    kd: f64,
    width: Option<usize>,
    voxels: Buffer<u32>,
    sites: Buffer<f64>,
    arrange: Kernel,
    find_phases: Kernel,
    store: Kernel,
    accumulate: Kernel,
}

impl<'a> DeviceSteps<'a> {
    pub fn new(cx: &'a Context, system: &System, width: Option<usize>, sites: &[Vector]) -> Result<Self> {
        let arrange = work::build(cx, &[include_str!("../cl/far_field.cl")], "arrange")?;
        Ok(Self {
            cx,
            kd: system.kd,
            width,
            voxels: system.upload_voxels(cx)?,
            sites: Buffer::from_slice(cx, sites.as_flattened())?,
            find_phases: arrange.sibling("find_phases")?,
            store: arrange.sibling("store")?,
            accumulate: arrange.sibling("accumulate")?,
            arrange,
        })
    }

    fn observing<'k>(
        &self,
        kernel: &'k Kernel,
        frame: Frame,
        directions: MatRef<'k, Complex64>,
    ) -> Launch<'k> {
        let numbers = [frame.x, frame.y, frame.direction].into_iter().flatten();
        numbers.fold(Launch::new(kernel).reads(directions), Launch::value).value(self.kd)
    }
}

impl Steps for DeviceSteps<'_> {
    fn arrange(&self, moments: MatRef<Complex64>, arranged: MatMut<Complex64>) -> Result<()> {
        let moments = DeviceMatrix::copy_of(self.cx, moments)?;
        let launch = Launch::new(&self.arrange)
            .reads(VecRef::from(&self.voxels).as_column())
            .value(self.width.unwrap_or(0) as i64)
            .reads(&moments)
            .writes(arranged);
        // SAFETY: these are the kernel's arguments, and the layout has a site and a layer for each voxel.
        unsafe { work::for_each_item(self.cx, launch, moments.rows() / 3) }
    }

    fn find_phases(
        &self,
        frame: Frame,
        directions: MatRef<Complex64>,
        phases: MatMut<Complex64>,
    ) -> Result<()> {
        let entries = phases.rows() * phases.cols();
        let sites = VecRef::from(&self.sites).as_column();
        let launch = self.observing(&self.find_phases, frame, directions).reads(sites).writes(phases);
        // SAFETY: these are the kernel's arguments, with a direction for each row and a site for each column.
        unsafe { work::for_each_item(self.cx, launch, entries) }
    }

    fn resolve(
        &self,
        frame: Frame,
        weight: Option<f64>,
        directions: MatRef<Complex64>,
        layers: MatRef<Complex64>,
        results: MatMut<Complex64>,
    ) -> Result<()> {
        let launch = match weight {
            Some(weight) => self.observing(&self.accumulate, frame, directions).value(weight),
            None => self.observing(&self.store, frame, directions),
        };
        let launch = launch.reads(layers).writes(results);
        // SAFETY: these are the kernel's arguments, and all three matrices are of the same directions.
        unsafe { work::for_each_item(self.cx, launch, directions.cols()) }
    }
}
