// The entry points of a loader layer, whose own functions `add_functions` puts into `own`.
#ifndef LAYER_H
#define LAYER_H

#include "base.h"

#include <CL/cl_layer.h>

static const cl_icd_dispatch *next;
static cl_icd_dispatch own;

static void add_functions(void);

cl_int clGetLayerInfo(cl_layer_info query, size_t room, void *value, size_t *size) {
  cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (query != CL_LAYER_API_VERSION || (value && room < sizeof version)) return CL_INVALID_VALUE;
  if (value) memcpy(value, &version, sizeof version);
  if (size) *size = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint slots, const cl_icd_dispatch *target, cl_uint *own_slots,
                   const cl_icd_dispatch **table) {
  cl_uint known_slots = sizeof own / sizeof(void *);
  *own_slots = slots < known_slots ? slots : known_slots;
  memcpy(&own, target, *own_slots * sizeof(void *));
  add_functions();
  next = target;
  *table = &own;
  return CL_SUCCESS;
}

#endif
