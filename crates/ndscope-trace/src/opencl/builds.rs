//! Joins a build's pieces of text, logs and result.

use super::{ThreadState, display};
use crate::interpreter::Interpreter;
use crate::text;
use ndscope_format::opencl;
use ndscope_format::records::{self as r, Topic};
use ndscope_model::{Build, Fold, ProgramText, SiteId, TextKind};

impl Interpreter {
    pub(crate) fn text(
        &mut self,
        piece: r::Text<'_>,
        thread: &mut ThreadState,
        fold: &mut impl Fold,
    ) {
        thread.text.extend_from_slice(piece.bytes);
        if piece.more {
            return;
        }
        let whole = text(&std::mem::take(&mut thread.text));
        let kind = match piece.topic {
            Topic::Source => TextKind::Source,
            Topic::Ptx => TextKind::Ptx,
            Topic::BuildLog if whole.trim().is_empty() || thread.logs.contains(&whole) => return,
            Topic::BuildLog => return thread.logs.push(whole),
        };
        if kind == TextKind::Ptx {
            self.objects.builds.ptx(piece.program, piece.device, &whole);
        }
        fold.text(&ProgramText {
            program: piece.program,
            device: piece.device,
            kind,
            text: &whole,
        });
    }

    pub(crate) fn digest(r::Digest { program, checksum }: r::Digest, fold: &mut impl Fold) {
        let text = &format!("{checksum:016x}");
        fold.text(&ProgramText { program, device: 0, kind: TextKind::Digest, text });
    }

    pub(crate) fn build(
        &mut self,
        build: r::Build<'_>,
        ticks: u64,
        thread: &mut ThreadState,
        fold: &mut impl Fold,
    ) {
        self.objects.built(build.program, build.status == 0);
        let build = Build {
            program: build.program,
            call: opencl::function(build.function as usize)
                .map_or("a build", |function| function.name),
            start_ns: self.clock.ns(ticks.saturating_sub(build.ticks)),
            end_ns: self.clock.ns(ticks),
            error: (build.status != 0).then(|| display::error_name(build.status)),
            options: text(build.options),
            log: std::mem::take(&mut thread.logs).join("\n").trim().to_owned(),
            site: SiteId(build.site),
        };
        self.objects.builds.built(build.program, &build.options);
        thread.report_build(build, fold);
    }
}
