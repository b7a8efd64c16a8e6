use super::devices::with_advice;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "To see its flaws: ndscope run -- ndscope demo")]
pub struct Arguments {
    /// The device's number in `ndscope devices` [default: the first GPU, or else the first device]
    #[arg(long, value_name = "N")]
    device: Option<usize>,
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let mut output = Vec::new();
    ndscope_device::demo(arguments.device, &mut output).map_err(with_advice)?;
    let mut page = ndscope_report::Page::new(false);
    String::from_utf8_lossy(&output).lines().for_each(|line| page.line(line));
    terminal::print(&page.into_text())?;
    if !ndscope_launch::is_being_recorded() {
        terminal::say("to see this program's flaws: ndscope run -- ndscope demo");
    }
    Ok(terminal::DONE)
}
