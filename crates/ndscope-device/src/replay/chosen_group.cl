kernel void chosen_group(global ulong *sizes) {
  if (get_global_id(0) + get_global_id(1) + get_global_id(2) != 0) return;
  for (uint axis = 0; axis < 3; axis++) sizes[axis] = get_local_size(axis);
}
