//! Each finding about speed, on a program that has the flaw and on its fixed twin.
