use crate::{Cli, terminal};
use clap::CommandFactory;

#[derive(clap::Args)]
#[command(
    after_help = "For bash: ndscope completions bash > ~/.local/share/bash-completion/completions/ndscope"
)]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "ndscope", &mut script);
    terminal::print(&String::from_utf8(script)?)?;
    Ok(terminal::DONE)
}
