mod asking;
mod evaluation;
mod properties;
mod showing;

use super::asking::Asker;
use super::{
    Address, Bytes, Form, Format, Ids, Object, Question, Refusal, Spot, State, Unknown, Value,
    evaluate,
};
use crate::Error;
use crate::front::{Device, Front};
use crate::preprocess::DeviceMacros;
use crate::syntax::{Program, Space};
use ndscope_model::capsule::{Code, Recipe, Type as Number};
use std::ops::Range;
use std::rc::Rc;

/// A compiler whose only macro is `DEVICE_LIMIT`. It keeps the names that it is asked for.
#[derive(Default)]
struct Compiler(Vec<String>);

impl Device for Compiler {
    fn learn(&mut self, _: &str, names: &[String], macros: &mut DeviceMacros) -> Result<(), Error> {
        for name in names {
            macros.entry(name.clone()).or_insert_with(|| {
                self.0.push(name.clone());
                (name == "DEVICE_LIMIT").then(|| "300".into())
            });
        }
        Ok(())
    }

    fn blame(&mut self, error: Error) -> Error {
        error
    }
}

/// Each object starts a MiB after the one before.
#[derive(Default)]
struct Memory {
    objects: Vec<(Object, Bytes)>,
    /// What the device was asked, with the operands' types. It answers with zeros.
    calculated: Vec<String>,
    bytes_read: u64,
}

impl State for Memory {
    fn ids(&self) -> Ids {
        Ids {
            dimensions: 2,
            global: [13, 5, 0],
            local: [3, 1, 0],
            group: [1, 2, 0],
            global_size: [16, 6, 1],
            local_size: [8, 2, 1],
            groups: [2, 3, 1],
            offset: [2, 0, 0],
        }
    }

    fn read(&mut self, Address { object, offset }: Address, bytes: u64) -> Result<Bytes, Unknown> {
        self.bytes_read += bytes;
        let whole = &self.objects.iter().find(|it| it.0 == object).ok_or(Unknown::NeedsLaunch)?.1;
        let part = whole.get(offset as usize..).and_then(|it| it.get(..bytes as usize));
        part.map(Vec::from).ok_or(Unknown::Undefined("outside".into()))
    }

    fn extent(&self, object: Object) -> Range<i64> {
        0..self.objects.iter().find(|it| it.0 == object).map_or(0, |it| it.1.len() as i64)
    }

    fn locate(&self, _: Space, bits: u64) -> Option<Address> {
        let object = self.objects.get(((bits >> 20) as usize).checked_sub(1)?)?.0;
        Some(Address { object, offset: (bits & 0xfffff) as i64 })
    }

    fn bits(&self, Address { object, offset }: Address) -> Option<u64> {
        let at = self.objects.iter().position(|it| it.0 == object)?;
        Some(((at as u64 + 1) << 20).wrapping_add_signed(offset))
    }

    fn calculate(
        &mut self,
        code: &str,
        operands: &[(Number, Vec<u8>)],
        result: Number,
    ) -> Result<Vec<u8>, Unknown> {
        assert!(operands.iter().all(|it| it.0.bytes() == it.1.len()));
        let types = Vec::from_iter(operands.iter().map(|it| it.0.to_string()));
        self.calculated.push(format!("{code} of [{}] is {result}", types.join(", ")));
        Ok(vec![0; result.bytes()])
    }
}

/// The kernel `k`, stopped at the number 4242, with nothing assigned.
struct Scene {
    front: Front,
    compiler: Compiler,
    recipe: Recipe,
    program: Rc<Program>,
    spot: Spot,
    memory: Memory,
}

fn source(text: &str, options: &str) -> Recipe {
    Recipe { code: Code::Source(text.into()), options: options.into() }
}

impl Scene {
    fn new(text: &str) -> Self {
        Self::of(source(text, ""))
    }

    fn of(recipe: Recipe) -> Self {
        let (mut front, mut compiler, mut memory) = <(Front, Compiler, Memory)>::default();
        let program = front.parse(&mut compiler, &recipe, "k").unwrap();
        let token = program.tokens.iter().position(|it| &*it.text == "4242").unwrap();
        let variables = program.variables.iter().enumerate().filter(|it| !it.1.is_static);
        memory.objects.extend(
            variables.map(|(id, it)| (Object::Variable(id), vec![None; it.ty.bytes as usize])),
        );
        let spot = Spot { token, form: Form::Statement };
        Self { front, compiler, recipe, program: program.into(), spot, memory }
    }

    fn asker(&mut self) -> Asker<'_> {
        let Self { front, compiler, recipe, program, spot, .. } = self;
        Asker { front, device: compiler, recipe, program, spot: *spot }
    }

    #[track_caller]
    fn ask(&mut self, text: &str) -> Question {
        self.asker().ask(text).unwrap_or_else(|it| panic!("{text}: {it:?}"))
    }

    #[track_caller]
    fn value(&mut self, text: &str) -> Value {
        evaluate(&self.ask(text), &mut self.memory).unwrap_or_else(|it| panic!("{text}: {it:?}"))
    }

    fn write(&mut self, target: &str, bytes: &[u8]) {
        let (Address { object, offset }, _) = self.value(target).place().unwrap();
        let whole = &mut self.memory.objects.iter_mut().find(|it| it.0 == object).unwrap().1;
        whole[offset as usize..].iter_mut().zip(bytes).for_each(|(to, &byte)| *to = Some(byte));
    }

    /// Carries out `a = b; c = d`.
    fn assign(&mut self, assignments: &str) {
        for (target, value) in assignments.split(';').filter_map(|it| it.trim().split_once(" = ")) {
            let value = self.value(&format!("(__typeof__({target}))({value})"));
            let bytes = value.bytes(&mut self.memory).unwrap();
            self.write(target, &Vec::from_iter(bytes.iter().map(|it| it.unwrap())));
        }
    }

    /// Has the kernel's argument with this index point to `bytes`.
    fn give(&mut self, argument: usize, bytes: impl IntoIterator<Item = u8>) {
        let object = Object::Argument(argument);
        self.memory.objects.push((object, bytes.into_iter().map(Some).collect()));
        let bits = self.memory.bits(Address { object, offset: 0 }).unwrap();
        let name = self.program.variables[self.program.kernel().parameters[argument]].name.clone();
        self.write(&name, &bits.to_le_bytes());
    }

    /// The value, or else why there is none.
    fn shown(&mut self, text: &str, format: Format) -> String {
        let question = match self.asker().ask(text) {
            Ok(question) => question,
            Err(Refusal::Wrong(message)) => return format!("wrong: {message}"),
            Err(Refusal::Undeclared(name)) => return format!("undeclared: {name}"),
            Err(Refusal::Failed(error)) => panic!("{text}: {error}"),
        };
        let value = evaluate(&question, &mut self.memory);
        let text = value.and_then(|it| it.text(&question.program, &mut self.memory, format));
        text.unwrap_or_else(|it| format!("{it:?}"))
    }

    /// Each line of `table` is `EXPRESSION => TEXT`, where a last `…` stands for any rest.
    #[track_caller]
    fn expect(&mut self, table: &str) {
        let mut faults = Vec::new();
        for line in table.lines().map(str::trim).filter(|it| !it.is_empty()) {
            let (text, expected) = line.split_once(" => ").unwrap();
            let shown = self.shown(text, Format::Natural);
            if !expected.strip_suffix('…').map_or(shown == expected, |it| shown.starts_with(it)) {
                faults.push(format!("{text} => {shown}\n  but expected {expected}"));
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

/// It has variables of most kinds, and `a` points to 0, 1, … 15.
fn usual_scene() -> Scene {
    let mut scene = Scene::new(
        "typedef float real;
        typedef enum { RED, GREEN, BLUE = 5 } Colour;
        typedef struct Link { int key; global struct Link *next; } Link;
        typedef struct { char tag; union { float f; struct { short lo, hi; }; }; int3 at; real w[2]; } Thing;
        constant int TABLE[2] = {1, 2}, SEVEN = 7;
        kernel void k(global const real *a, global Link *list, read_only image2d_t image) {
            local int tile[3][4];
            int i, zero, unset, *p; uint u; long l; char c; uchar b; bool yes;
            float x; double d; half h; float4 v; int3 t; uchar16 wide; Colour colour; Thing s;
            4242;
        }",
    );
    scene.give(0, (0..16).flat_map(|it| (it as f32).to_le_bytes()));
    scene.give(1, [0; 32]);
    scene.assign(
        "i = -7; zero = 0; u = 4000000000; l = 1L << 40; c = -3; b = 200; yes = 5; x = 1.5f; d = 0.1;
        h = 0.1f; v = (float4)(1, 2, 3, 4); t.x = 10; t.z = 30; colour = BLUE; s.tag = 'A'; s.f = 1;
        s.w[1] = 2; tile[1][2] = 12; p = &i; list[0].key = 1; list[0].next = list + 1; list[1].key = 2",
    );
    scene
}
