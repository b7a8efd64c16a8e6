// Strings and characters, ordered by work-item with x first, though the groups are columns.
// launch: global=2x2 local=1x2
// args: x[4] range 97 1
// prints: 0,0,0 "100% \"start\"\t\\\n"
// prints: 0,0,0 "a [  ab] [ab  ] [ab]"
// prints: 1,0,0 "b [  ab] [ab  ] [ab]"
// prints: 0,1,0 "c [  ab] [ab  ] [ab]"
// prints: 1,1,0 "d [  ab] [ab  ] [ab]"
// prints: 1,1,0 "end 0\n"
// prints: 1,1,0 "end 1\n"
void say_end(int round) {
    printf("%s %d\n", "end", round);
}

kernel void text(global const char *x) {
    int i = get_global_id(1) * 2 + get_global_id(0), round = 0;
    if (i == 0)
        printf("100%% \"start\"\t\\\n");
    printf("%c [%4s] [%-4s] " "[%.2s]", x[i], "ab", "ab", "abcd");
    while (i == 3 && round < 2)
        say_end(round++);
}
