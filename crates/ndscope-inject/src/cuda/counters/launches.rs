//! Makes a launch of the program again, from the parameters of its call.

use ndscope_cupti::{Checkpoint, Launch, Outcome, Replay, cuda};
use ndscope_format::cuda::cupti as c;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Plain,
    Cooperative,
    Configured,
}

/// It must not outlast the call, since it points to the program's arguments.
pub struct Relaunch {
    pub launch: Launch,
    pub checkpoint: Option<Checkpoint>,
    form: Form,
    /// Or the `CUlaunchConfig`, which names it.
    stream: usize,
    arguments: usize,
    extra: usize,
}

impl Relaunch {
    /// `None` for a call that the driver will refuse.
    ///
    /// # Safety
    /// `parameters` must be those of a call of this form.
    pub unsafe fn read(form: Form, parameters: usize) -> Option<Self> {
        let at = parameters as *const u8;
        // SAFETY: as the caller promised. A configuration begins with seven sizes.
        let (function, sizes, stream, arguments, extra) = unsafe {
            if form == Form::Configured {
                let it = c::ConfiguredLaunch::read(at);
                let sizes = *(it.configuration as *const [u32; 7]).as_ref()?;
                (it.function, sizes, it.configuration, it.arguments, it.extra)
            } else {
                let it = c::Launch::read(at);
                let sizes = [
                    it.grid_x,
                    it.grid_y,
                    it.grid_z,
                    it.block_x,
                    it.block_y,
                    it.block_z,
                    it.shared_bytes,
                ];
                let extra = if form == Form::Plain { c::LaunchExtra::read(at).extra } else { 0 };
                (it.function, sizes, it.stream, it.arguments, extra)
            }
        };
        let [grid, block] = [0, 3].map(|first| std::array::from_fn(|axis| sizes[first + axis]));
        let launch = Launch { function, grid, block, shared_bytes: sizes[6] };
        Some(Self { launch, checkpoint: None, form, stream, arguments, extra })
    }
}

impl Replay for Relaunch {
    fn launch(&mut self) -> Outcome<()> {
        let Self { stream, arguments, extra, .. } = *self;
        let Launch { function, grid, block, shared_bytes } = self.launch;
        Ok(match self.form {
            Form::Plain => cuda!(cuLaunchKernel(
                function => usize, grid[0] => u32, grid[1] => u32, grid[2] => u32, block[0] => u32,
                block[1] => u32, block[2] => u32, shared_bytes => u32, stream => usize,
                arguments => usize, extra => usize
            )),
            Form::Cooperative => cuda!(cuLaunchCooperativeKernel(
                function => usize, grid[0] => u32, grid[1] => u32, grid[2] => u32, block[0] => u32,
                block[1] => u32, block[2] => u32, shared_bytes => u32, stream => usize,
                arguments => usize
            )),
            Form::Configured => {
                cuda!(cuLaunchKernelEx(stream => usize, function => usize, arguments => usize, extra => usize))
            }
        }?)
    }

    fn restore(&mut self) -> Outcome<()> {
        let restored = self.checkpoint.as_mut().map_or(Ok(()), Checkpoint::restore);
        restored.map_err(|why| format!("{why}, so the program's results may be wrong from here on"))
    }
}
