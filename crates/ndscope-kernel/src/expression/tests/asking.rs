use super::{Form, Format, Scene, Spot, source, usual_scene};
use crate::syntax::Kind;
use ndscope_model::capsule::{Code, Recipe};

#[test]
fn names_mean_what_they_do_at_the_spot() {
    let text = "#define N 1
        #define TWICE(a) (2 * (a))
        #define STOP 4242 + N
        kernel void k(int n) {
            { int gone; }
            { float n;
        #undef N
        #define N 2
              STOP;
        #undef N
        #define N 3
              int later; }
        }";
    let mut scene = Scene::of(source(text, "-DGIVEN=5"));
    scene.assign("n = 0.5f");
    scene.expect(
        "TWICE(n) + N + GIVEN => 8
        STOP => 4244
        __LINE__ => 9
        DEVICE_LIMIT / 100 => 3
        __OPENCL_C_VERSION__ => NeedsLaunch
        gone => undeclared: gone
        later + 1 => undeclared: later
        MISSING => undeclared: MISSING
        TWICE(1, 2) => wrong: the macro TWICE takes 1 argument, but is given 2",
    );
    assert_eq!(scene.compiler.0, ["DEVICE_LIMIT", "MISSING"]);
}

#[test]
fn a_question_may_stand_at_each_kind_of_spot() {
    let mut scene = Scene::new(
        "kernel void k(int n) {
            for (int i = 0; i < 4242; i++)
                if (n) goto end; else
        #pragma unroll
                    while (n--) { int j = i; }
            end: n = ({ n--; -n; });
        }",
    );
    scene.spot = Spot { token: scene.spot.token - 2, form: Form::Operand };
    scene.assign("i = 3");
    let spots = [("i < 4242", Form::Operand), ("i ++", Form::Operand), ("goto", Form::Statement)];
    let more =
        [("#pragma unroll", Form::Statement), ("int j", Form::InBlock), ("} end", Form::InBlock)];
    for (start, form) in spots.into_iter().chain(more) {
        let tokens = &scene.program.tokens;
        let text = |at: usize| Vec::from_iter(tokens[at..].iter().map(|it| &*it.text)).join(" ");
        scene.spot = Spot { token: (0..).find(|&at| text(at).starts_with(start)).unwrap(), form };
        scene.expect("i + 1 => 4\n i@1 => {3}");
        assert_eq!(scene.shown("j", Format::Natural).starts_with("undeclared"), start != "} end");
    }
    scene.spot = Spot { token: scene.program.tokens.len() - 7, form: Form::Statement };
    scene.expect("sizeof n => 4");
}

#[test]
fn functions_that_the_kernel_does_not_reach_are_appended() {
    let library = source(
        "static int inner(int a) { return a + 1; } int outer(int a) { return inner(a); }",
        "",
    );
    let main = source(
        "constant int STEP = 2; int outer(int);
        int used(int a) { return a; }
        int unused(int a) { int b = used(a); return outer(b) * STEP; }
        int never(int a) { return a; }
        kernel void k(int n) { used(n); 4242; }",
        "",
    );
    let mut scene =
        Scene::of(Recipe { code: Code::Link(vec![library, main]), options: String::new() });
    let base = scene.program.clone();
    let question = scene.ask("unused(n) + used(n)");
    let program = &question.program;
    let names = Vec::from_iter(program.functions.iter().map(|it| &it.name));
    assert_eq!(names, ["k", "used", "unused", "outer", "inner"]);
    assert_eq!(program.tokens[..base.tokens.len()], base.tokens);
    assert_eq!(
        Vec::from_iter(program.variables[2..].iter().map(|it| &it.name)),
        ["a", "b", "STEP", "a", "a"]
    );
    assert!(program.variables.iter().all(|it| *program.tokens[it.token].text == it.name));
    let entered = program.units.iter().flat_map(|it| &it.declarations).map(|it| it.function);
    assert_eq!(
        Vec::from_iter(entered),
        [Some(4), Some(3), Some(3), Some(1), Some(2), None, Some(0)]
    );

    let (mut ids, mut kinds) = (Vec::new(), Vec::new());
    question.node.bare().visit(&mut |it| kinds.push(it.kind.clone()));
    assert_eq!(kinds[1..], [Kind::Call(2), Kind::Variable(0), Kind::Call(1), Kind::Variable(0)]);
    question.node.visit(&mut |it| ids.push(it.id));
    program.functions[2..].iter().for_each(|it| it.body.visit(&mut |it| ids.push(it.id)));
    assert!(ids.iter().all(|&it| it > base.last_node && it <= program.last_node));

    scene.program = program.clone();
    let second = scene.ask("never(unused(n))");
    assert_eq!(second.program.functions.len(), 6);
    assert!(second.node.id > program.last_node);
    scene.expect("used(1) => NeedsLaunch");
}

#[test]
fn side_effects_are_refused() {
    let mut scene = Scene::new(
        "#define BUMP(a) ({ a++; })
        typedef struct { int *to; } Box;
        void set(int *to) { *to = 1; }
        void set_boxed(Box *box) { *box->to = 1; }
        int own(int a) { int b[2], *p = b; float c; set(&a); *p = a++; sincos(1.f, &c); return b[0]; }
        int peek(const int *from) { int copy; set(&copy); return *from + copy; }
        int lent(int *to) { set(to); return 1; }
        int boxed(int *to) { Box box = {to}; set_boxed(&box); return 1; }
        int shared(global int *to) { return to[0] = 1; }
        int meets(void) { barrier(CLK_LOCAL_MEM_FENCE); return 1; }
        int elsewhere(int);
        int here(global int *g, write_only image2d_t image, int i, float x) { 4242; return 1; }
        kernel void k(global int *g, write_only image2d_t image) { here(g, image, 1, 1); }",
    );
    let table = r#"own(i) + peek(&i) + sizeof(i++) => NeedsLaunch
        i = 1 => ! this one assigns with `=`
        g[i] <<= 1 => ! this one assigns with `<<=`
        g[--i] => ! this one has `++` or `--`
        g@i++ => ! this one has `++` or `--`
        atomic_inc(g) => ! this one calls `atomic_inc`
        vstore2((int2)1, 0, g), 1 => ! this one calls `vstore2`
        sincos(x, &x) => ! this one calls `sincos`
        printf("a") => ! this one calls `printf`
        barrier(1), 1 => ! this one calls `barrier`
        write_imagef(image, (int2)0, 0), 1 => ! this one calls `write_imagef`
        elsewhere(1) => ! this one calls `elsewhere`
        lent(&i) => ! `set` writes to memory that is not its own on line 3
        boxed(&i) => ! `set_boxed` writes to memory that is not its own on line 4
        shared(g) => ! `shared` writes to memory that is not its own on line 9
        meets() => ! `meets` calls `barrier` on line 10
        BUMP(i) => wrong: a statement expression may have side effects
        here(g, image, 1, 1) => NeedsLaunch"#;
    scene.expect(&table.replace("=> !", "=> wrong: an expression must have no side effects, but"));
}

#[test]
fn text_that_is_not_one_expression_is_refused() {
    let mut scene = usual_scene();
    scene.expect(
        r#"/* */ => wrong: the expression is empty
        i /* => wrong: the comment never ends
        i // and so on => -7
        i); (i => wrong: `)` closes nothing
        a[(1] => wrong: `]` closes nothing
        (i => wrong: `(` is not closed
        i; i => wrong: an expression cannot hold `;`
        #define i 1 => wrong: an expression cannot hold `#`
        "a => wrong: the quote is not closed
        i x => wrong: `x` is not expected here
        i + => wrong: expected expression
        int => wrong: expected expression
        (void)i => wrong: the expression has no value
        k => wrong: …
        s.nothing => wrong: no member named 'nothing' in 'Thing'
        v + t => wrong: …
        s + 1 => wrong: invalid operands to binary expression ('Thing' and 'int')
        a@ => wrong: `@` goes once…
        (a@2) + 1 => wrong: `@` goes once…
        a@1@2 => wrong: `@` goes once…
        a@x => wrong: the count after `@` must be an integer
        i + 1@2 => wrong: `@` must follow an element in memory, or a pointer to one"#,
    );
    let mut shown = |text: &str| scene.shown(text, Format::Natural);
    assert_eq!(shown("i\n+ 1"), "wrong: an expression must be one line of text");
    assert_eq!(shown(&"1".repeat(5000)), "wrong: the expression has over 4,096 bytes");
    assert!(
        shown(&("!".repeat(1000) + "i")).starts_with("wrong: the expression has over 1,000 tokens")
    );
}

#[test]
fn the_deepest_expressions_that_are_accepted_fit_the_stack() {
    let mut scene = usual_scene();
    let mut shown = |text: String| scene.shown(&text, Format::Natural);
    assert_eq!(shown("!".repeat(999) + "i"), "0");
    assert_eq!(shown("(".repeat(499) + "i" + &")".repeat(499)), "-7");
    assert_eq!(shown("(int)".repeat(333) + "i"), "-7");
    assert_eq!(shown("i+".repeat(499) + "i"), "-3500");
}
