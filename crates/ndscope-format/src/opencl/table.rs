//! Every function that ndscope records. The numbers are part of the trace format; the gaps are
//! Direct3D's slots. A test checks numbers, names and widths against the OpenCL headers.

/// Calls the macro `$with` on `NUMBER name(parameter: Kind, …) -> Returns, Role;` entries.
#[macro_export]
macro_rules! opencl_functions {
    ($with:ident) => {
        $with! {
            0 clGetPlatformIDs(
                num_entries: Count, platforms: OutObjects(O::Platform), num_platforms: OutUint
            ) -> Status, Enumerate;
            1 clGetPlatformInfo(
                platform: Object(O::Platform), param_name: Enum(G::Name), param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            2 clGetDeviceIDs(
                platform: Object(O::Platform), device_type: Flags(G::DeviceType),
                num_entries: Count, devices: OutObjects(O::Device), num_devices: OutUint
            ) -> Status, Enumerate;
            3 clGetDeviceInfo(
                device: Object(O::Device), param_name: Enum(G::Name), param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            4 clCreateContext(
                properties: Properties, num_devices: Count, devices: Objects(O::Device),
                pfn_notify: Address, user_data: Address, errcode_ret: OutError
            ) -> New(O::Context), Plain;
            5 clCreateContextFromType(
                properties: Properties, device_type: Flags(G::DeviceType), pfn_notify: Address,
                user_data: Address, errcode_ret: OutError
            ) -> New(O::Context), Plain;
            6 clRetainContext(context: Object(O::Context)) -> Status, Retain;
            7 clReleaseContext(context: Object(O::Context)) -> Status, Release;
            8 clGetContextInfo(
                context: Object(O::Context), param_name: Enum(G::Name), param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            9 clCreateCommandQueue(
                context: Object(O::Context), device: Object(O::Device), properties: Flags(G::Queue),
                errcode_ret: OutError
            ) -> New(O::Queue), CreateQueue;
            10 clRetainCommandQueue(command_queue: Object(O::Queue)) -> Status, Retain;
            11 clReleaseCommandQueue(command_queue: Object(O::Queue)) -> Status, Release;
            12 clGetCommandQueueInfo(
                command_queue: Object(O::Queue), param_name: Enum(G::Name),
                param_value_size: Length, param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            13 clSetCommandQueueProperty(
                command_queue: Object(O::Queue), properties: Flags(G::Queue), enable: Bool,
                old_properties: OutSize
            ) -> Status, Plain;
            14 clCreateBuffer(
                context: Object(O::Context), flags: Flags(G::Mem), size: Size, host_ptr: Address,
                errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            15 clCreateImage2D(
                context: Object(O::Context), flags: Flags(G::Mem), image_format: ImageFormat,
                image_width: Size, image_height: Size, image_row_pitch: Size, host_ptr: Address,
                errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            16 clCreateImage3D(
                context: Object(O::Context), flags: Flags(G::Mem), image_format: ImageFormat,
                image_width: Size, image_height: Size, image_depth: Size, image_row_pitch: Size,
                image_slice_pitch: Size, host_ptr: Address, errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            17 clRetainMemObject(memobj: Object(O::Mem)) -> Status, Retain;
            18 clReleaseMemObject(memobj: Object(O::Mem)) -> Status, Release;
            19 clGetSupportedImageFormats(
                context: Object(O::Context), flags: Flags(G::Mem), image_type: Enum(G::Name),
                num_entries: Count, image_formats: Address, num_image_formats: OutUint
            ) -> Status, Plain;
            20 clGetMemObjectInfo(
                memobj: Object(O::Mem), param_name: Enum(G::Name), param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            21 clGetImageInfo(
                image: Object(O::Mem), param_name: Enum(G::Name), param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            22 clCreateSampler(
                context: Object(O::Context), normalized_coords: Bool,
                addressing_mode: Enum(G::Name), filter_mode: Enum(G::Name), errcode_ret: OutError
            ) -> New(O::Sampler), Plain;
            23 clRetainSampler(sampler: Object(O::Sampler)) -> Status, Retain;
            24 clReleaseSampler(sampler: Object(O::Sampler)) -> Status, Release;
            25 clGetSamplerInfo(
                sampler: Object(O::Sampler), param_name: Enum(G::Name), param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            26 clCreateProgramWithSource(
                context: Object(O::Context), count: Count, strings: Address, lengths: Sizes,
                errcode_ret: OutError
            ) -> New(O::Program), Plain;
            27 clCreateProgramWithBinary(
                context: Object(O::Context), num_devices: Count, device_list: Objects(O::Device),
                lengths: Sizes, binaries: Address, binary_status: Address, errcode_ret: OutError
            ) -> New(O::Program), Plain;
            28 clRetainProgram(program: Object(O::Program)) -> Status, Retain;
            29 clReleaseProgram(program: Object(O::Program)) -> Status, Release;
            30 clBuildProgram(
                program: Object(O::Program), num_devices: Count, device_list: Objects(O::Device),
                options: Text, pfn_notify: Address, user_data: Address
            ) -> Status, Build;
            31 clUnloadCompiler() -> Status, Plain;
            32 clGetProgramInfo(
                program: Object(O::Program), param_name: Enum(G::Name), param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            33 clGetProgramBuildInfo(
                program: Object(O::Program), device: Object(O::Device), param_name: Enum(G::Name),
                param_value_size: Length, param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            34 clCreateKernel(
                program: Object(O::Program), kernel_name: Text, errcode_ret: OutError
            ) -> New(O::Kernel), Plain;
            35 clCreateKernelsInProgram(
                program: Object(O::Program), num_kernels: Count, kernels: OutObjects(O::Kernel),
                num_kernels_ret: OutUint
            ) -> Status, Enumerate;
            36 clRetainKernel(kernel: Object(O::Kernel)) -> Status, Retain;
            37 clReleaseKernel(kernel: Object(O::Kernel)) -> Status, Release;
            38 clSetKernelArg(
                kernel: Object(O::Kernel), arg_index: Uint, arg_size: Length, arg_value: Value
            ) -> Status, Plain;
            39 clGetKernelInfo(
                kernel: Object(O::Kernel), param_name: Enum(G::Name), param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            40 clGetKernelWorkGroupInfo(
                kernel: Object(O::Kernel), device: Object(O::Device), param_name: Enum(G::Name),
                param_value_size: Length, param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            41 clWaitForEvents(num_events: Count, event_list: WaitList) -> Status, Plain;
            42 clGetEventInfo(
                event: Object(O::Event), param_name: Enum(G::Name), param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            43 clRetainEvent(event: Object(O::Event)) -> Status, Retain;
            44 clReleaseEvent(event: Object(O::Event)) -> Status, Release;
            45 clGetEventProfilingInfo(
                event: Object(O::Event), param_name: Enum(G::Name), param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            46 clFlush(command_queue: Object(O::Queue)) -> Status, Plain;
            47 clFinish(command_queue: Object(O::Queue)) -> Status, Plain;
            48 clEnqueueReadBuffer(
                command_queue: Object(O::Queue), buffer: Object(O::Mem), blocking_read: Blocking,
                offset: Size, size: Size, ptr: Address, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Read);
            49 clEnqueueWriteBuffer(
                command_queue: Object(O::Queue), buffer: Object(O::Mem), blocking_write: Blocking,
                offset: Size, size: Size, ptr: Address, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Write);
            50 clEnqueueCopyBuffer(
                command_queue: Object(O::Queue), src_buffer: Object(O::Mem),
                dst_buffer: Object(O::Mem), src_offset: Size, dst_offset: Size, size: Size,
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Copy);
            51 clEnqueueReadImage(
                command_queue: Object(O::Queue), image: Object(O::Mem), blocking_read: Blocking,
                origin: Fixed(3), region: Fixed(3), row_pitch: Size, slice_pitch: Size,
                ptr: Address, num_events_in_wait_list: Count, event_wait_list: WaitList,
                event: OutEvent
            ) -> Status, Enqueue(Op::Read);
            52 clEnqueueWriteImage(
                command_queue: Object(O::Queue), image: Object(O::Mem), blocking_write: Blocking,
                origin: Fixed(3), region: Fixed(3), input_row_pitch: Size, input_slice_pitch: Size,
                ptr: Address, num_events_in_wait_list: Count, event_wait_list: WaitList,
                event: OutEvent
            ) -> Status, Enqueue(Op::Write);
            53 clEnqueueCopyImage(
                command_queue: Object(O::Queue), src_image: Object(O::Mem),
                dst_image: Object(O::Mem), src_origin: Fixed(3), dst_origin: Fixed(3),
                region: Fixed(3), num_events_in_wait_list: Count, event_wait_list: WaitList,
                event: OutEvent
            ) -> Status, Enqueue(Op::Copy);
            54 clEnqueueCopyImageToBuffer(
                command_queue: Object(O::Queue), src_image: Object(O::Mem),
                dst_buffer: Object(O::Mem), src_origin: Fixed(3), region: Fixed(3),
                dst_offset: Size, num_events_in_wait_list: Count, event_wait_list: WaitList,
                event: OutEvent
            ) -> Status, Enqueue(Op::Copy);
            55 clEnqueueCopyBufferToImage(
                command_queue: Object(O::Queue), src_buffer: Object(O::Mem),
                dst_image: Object(O::Mem), src_offset: Size, dst_origin: Fixed(3), region: Fixed(3),
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Copy);
            56 clEnqueueMapBuffer(
                command_queue: Object(O::Queue), buffer: Object(O::Mem), blocking_map: Blocking,
                map_flags: Flags(G::Map), offset: Size, size: Size, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent, errcode_ret: OutError
            ) -> Pointer, Enqueue(Op::Map);
            57 clEnqueueMapImage(
                command_queue: Object(O::Queue), image: Object(O::Mem), blocking_map: Blocking,
                map_flags: Flags(G::Map), origin: Fixed(3), region: Fixed(3),
                image_row_pitch: OutSize, image_slice_pitch: OutSize,
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent,
                errcode_ret: OutError
            ) -> Pointer, Enqueue(Op::Map);
            58 clEnqueueUnmapMemObject(
                command_queue: Object(O::Queue), memobj: Object(O::Mem), mapped_ptr: Address,
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Unmap);
            59 clEnqueueNDRangeKernel(
                command_queue: Object(O::Queue), kernel: Object(O::Kernel), work_dim: Count,
                global_work_offset: Sizes, global_work_size: Sizes, local_work_size: Sizes,
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Kernel);
            60 clEnqueueTask(
                command_queue: Object(O::Queue), kernel: Object(O::Kernel),
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Kernel);
            61 clEnqueueNativeKernel(
                command_queue: Object(O::Queue), user_func: Address, args: Address, cb_args: Size,
                num_mem_objects: Count, mem_list: Objects(O::Mem), args_mem_loc: Address,
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::NativeKernel);
            62 clEnqueueMarker(
                command_queue: Object(O::Queue), event: OutEvent
            ) -> Status, Enqueue(Op::Marker);
            63 clEnqueueWaitForEvents(
                command_queue: Object(O::Queue), num_events: Count, event_list: WaitList
            ) -> Status, Enqueue(Op::Barrier);
            64 clEnqueueBarrier(command_queue: Object(O::Queue)) -> Status, Enqueue(Op::Barrier);
            65 clGetExtensionFunctionAddress(func_name: Text) -> Pointer, Plain;
            66 clCreateFromGLBuffer(
                context: Object(O::Context), flags: Flags(G::Mem), bufobj: Uint,
                errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            67 clCreateFromGLTexture2D(
                context: Object(O::Context), flags: Flags(G::Mem), target: Uint, miplevel: Int,
                texture: Uint, errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            68 clCreateFromGLTexture3D(
                context: Object(O::Context), flags: Flags(G::Mem), target: Uint, miplevel: Int,
                texture: Uint, errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            69 clCreateFromGLRenderbuffer(
                context: Object(O::Context), flags: Flags(G::Mem), renderbuffer: Uint,
                errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            70 clGetGLObjectInfo(
                memobj: Object(O::Mem), gl_object_type: OutUint, gl_object_name: OutUint
            ) -> Status, Plain;
            71 clGetGLTextureInfo(
                memobj: Object(O::Mem), param_name: Enum(G::Name), param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            72 clEnqueueAcquireGLObjects(
                command_queue: Object(O::Queue), num_objects: Count, mem_objects: Objects(O::Mem),
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Acquire);
            73 clEnqueueReleaseGLObjects(
                command_queue: Object(O::Queue), num_objects: Count, mem_objects: Objects(O::Mem),
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Release);
            74 clGetGLContextInfoKHR(
                properties: Properties, param_name: Enum(G::Name), param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            81 clSetEventCallback(
                event: Object(O::Event), command_exec_callback_type: Enum(G::Status),
                pfn_notify: Address, user_data: Address
            ) -> Status, Plain;
            82 clCreateSubBuffer(
                buffer: Object(O::Mem), flags: Flags(G::Mem), buffer_create_type: Enum(G::Name),
                buffer_create_info: Fixed(2), errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            83 clSetMemObjectDestructorCallback(
                memobj: Object(O::Mem), pfn_notify: Address, user_data: Address
            ) -> Status, Plain;
            84 clCreateUserEvent(
                context: Object(O::Context), errcode_ret: OutError
            ) -> New(O::Event), Plain;
            85 clSetUserEventStatus(
                event: Object(O::Event), execution_status: Enum(G::Status)
            ) -> Status, Plain;
            86 clEnqueueReadBufferRect(
                command_queue: Object(O::Queue), buffer: Object(O::Mem), blocking_read: Blocking,
                buffer_origin: Fixed(3), host_origin: Fixed(3), region: Fixed(3),
                buffer_row_pitch: Size, buffer_slice_pitch: Size, host_row_pitch: Size,
                host_slice_pitch: Size, ptr: Address, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Read);
            87 clEnqueueWriteBufferRect(
                command_queue: Object(O::Queue), buffer: Object(O::Mem), blocking_write: Blocking,
                buffer_origin: Fixed(3), host_origin: Fixed(3), region: Fixed(3),
                buffer_row_pitch: Size, buffer_slice_pitch: Size, host_row_pitch: Size,
                host_slice_pitch: Size, ptr: Address, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Write);
            88 clEnqueueCopyBufferRect(
                command_queue: Object(O::Queue), src_buffer: Object(O::Mem),
                dst_buffer: Object(O::Mem), src_origin: Fixed(3), dst_origin: Fixed(3),
                region: Fixed(3), src_row_pitch: Size, src_slice_pitch: Size, dst_row_pitch: Size,
                dst_slice_pitch: Size, num_events_in_wait_list: Count, event_wait_list: WaitList,
                event: OutEvent
            ) -> Status, Enqueue(Op::Copy);
            89 clCreateSubDevicesEXT(
                in_device: Object(O::Device), properties: Address, num_entries: Count,
                out_devices: OutObjects(O::Device), num_devices: OutUint
            ) -> Status, Enumerate;
            90 clRetainDeviceEXT(device: Object(O::Device)) -> Status, Plain;
            91 clReleaseDeviceEXT(device: Object(O::Device)) -> Status, Plain;
            92 clCreateEventFromGLsyncKHR(
                context: Object(O::Context), sync: Address, errcode_ret: OutError
            ) -> New(O::Event), Plain;
            93 clCreateSubDevices(
                in_device: Object(O::Device), properties: Address, num_devices: Count,
                out_devices: OutObjects(O::Device), num_devices_ret: OutUint
            ) -> Status, Enumerate;
            94 clRetainDevice(device: Object(O::Device)) -> Status, Plain;
            95 clReleaseDevice(device: Object(O::Device)) -> Status, Plain;
            96 clCreateImage(
                context: Object(O::Context), flags: Flags(G::Mem), image_format: ImageFormat,
                image_desc: ImageDescription, host_ptr: Address, errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            97 clCreateProgramWithBuiltInKernels(
                context: Object(O::Context), num_devices: Count, device_list: Objects(O::Device),
                kernel_names: Text, errcode_ret: OutError
            ) -> New(O::Program), Plain;
            98 clCompileProgram(
                program: Object(O::Program), num_devices: Count, device_list: Objects(O::Device),
                options: Text, num_input_headers: Count, input_headers: Objects(O::Program),
                header_include_names: Address, pfn_notify: Address, user_data: Address
            ) -> Status, Build;
            99 clLinkProgram(
                context: Object(O::Context), num_devices: Count, device_list: Objects(O::Device),
                options: Text, num_input_programs: Count, input_programs: Objects(O::Program),
                pfn_notify: Address, user_data: Address, errcode_ret: OutError
            ) -> New(O::Program), Build;
            100 clUnloadPlatformCompiler(platform: Object(O::Platform)) -> Status, Plain;
            101 clGetKernelArgInfo(
                kernel: Object(O::Kernel), arg_indx: Uint, param_name: Enum(G::Name),
                param_value_size: Length, param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            102 clEnqueueFillBuffer(
                command_queue: Object(O::Queue), buffer: Object(O::Mem), pattern: Address,
                pattern_size: Size, offset: Size, size: Size, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Fill);
            103 clEnqueueFillImage(
                command_queue: Object(O::Queue), image: Object(O::Mem), fill_color: Address,
                origin: Fixed(3), region: Fixed(3), num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Fill);
            104 clEnqueueMigrateMemObjects(
                command_queue: Object(O::Queue), num_mem_objects: Count,
                mem_objects: Objects(O::Mem), flags: Flags(G::Migration),
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Migrate);
            105 clEnqueueMarkerWithWaitList(
                command_queue: Object(O::Queue), num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Marker);
            106 clEnqueueBarrierWithWaitList(
                command_queue: Object(O::Queue), num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Barrier);
            107 clGetExtensionFunctionAddressForPlatform(
                platform: Object(O::Platform), func_name: Text
            ) -> Pointer, Plain;
            108 clCreateFromGLTexture(
                context: Object(O::Context), flags: Flags(G::Mem), target: Uint, miplevel: Int,
                texture: Uint, errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            119 clCreateFromEGLImageKHR(
                context: Object(O::Context), egldisplay: Address, eglimage: Address,
                flags: Flags(G::Mem), properties: Properties, errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            120 clEnqueueAcquireEGLObjectsKHR(
                command_queue: Object(O::Queue), num_objects: Count, mem_objects: Objects(O::Mem),
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Acquire);
            121 clEnqueueReleaseEGLObjectsKHR(
                command_queue: Object(O::Queue), num_objects: Count, mem_objects: Objects(O::Mem),
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Release);
            122 clCreateEventFromEGLSyncKHR(
                context: Object(O::Context), sync: Address, display: Address, errcode_ret: OutError
            ) -> New(O::Event), Plain;
            123 clCreateCommandQueueWithProperties(
                context: Object(O::Context), device: Object(O::Device), properties: Properties,
                errcode_ret: OutError
            ) -> New(O::Queue), CreateQueue;
            124 clCreatePipe(
                context: Object(O::Context), flags: Flags(G::Mem), pipe_packet_size: Uint,
                pipe_max_packets: Uint, properties: Properties, errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            125 clGetPipeInfo(
                pipe: Object(O::Mem), param_name: Enum(G::Name), param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            126 clSVMAlloc(
                context: Object(O::Context), flags: Flags(G::Mem), size: Size, alignment: Uint
            ) -> Pointer, Allocate { on_device: true };
            127 clSVMFree(context: Object(O::Context), svm_pointer: Address) -> Nothing, Free;
            128 clEnqueueSVMFree(
                command_queue: Object(O::Queue), num_svm_pointers: Count, svm_pointers: Addresses,
                pfn_free_func: Address, user_data: Address, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Free);
            129 clEnqueueSVMMemcpy(
                command_queue: Object(O::Queue), blocking_copy: Blocking, dst_ptr: Address,
                src_ptr: Address, size: Size, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Memcpy);
            130 clEnqueueSVMMemFill(
                command_queue: Object(O::Queue), svm_ptr: Address, pattern: Address,
                pattern_size: Size, size: Size, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Fill);
            131 clEnqueueSVMMap(
                command_queue: Object(O::Queue), blocking_map: Blocking, flags: Flags(G::Map),
                svm_ptr: Address, size: Size, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Map);
            132 clEnqueueSVMUnmap(
                command_queue: Object(O::Queue), svm_ptr: Address, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Unmap);
            133 clCreateSamplerWithProperties(
                context: Object(O::Context), sampler_properties: Properties, errcode_ret: OutError
            ) -> New(O::Sampler), Plain;
            134 clSetKernelArgSVMPointer(
                kernel: Object(O::Kernel), arg_index: Uint, arg_value: Address
            ) -> Status, Plain;
            135 clSetKernelExecInfo(
                kernel: Object(O::Kernel), param_name: Enum(G::Name), param_value_size: Length,
                param_value: Value
            ) -> Status, Plain;
            136 clGetKernelSubGroupInfoKHR(
                in_kernel: Object(O::Kernel), in_device: Object(O::Device),
                param_name: Enum(G::Name), input_value_size: Size, input_value: Address,
                param_value_size: Length, param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            137 clCloneKernel(
                source_kernel: Object(O::Kernel), errcode_ret: OutError
            ) -> New(O::Kernel), Plain;
            138 clCreateProgramWithIL(
                context: Object(O::Context), il: Address, length: Size, errcode_ret: OutError
            ) -> New(O::Program), Plain;
            139 clEnqueueSVMMigrateMem(
                command_queue: Object(O::Queue), num_svm_pointers: Count, svm_pointers: Addresses,
                sizes: Sizes, flags: Flags(G::Migration), num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Migrate);
            140 clGetDeviceAndHostTimer(
                device: Object(O::Device), device_timestamp: OutSize, host_timestamp: OutSize
            ) -> Status, Plain;
            141 clGetHostTimer(device: Object(O::Device), host_timestamp: OutSize) -> Status, Plain;
            142 clGetKernelSubGroupInfo(
                kernel: Object(O::Kernel), device: Object(O::Device), param_name: Enum(G::Name),
                input_value_size: Size, input_value: Address, param_value_size: Length,
                param_value: OutValue, param_value_size_ret: OutSize
            ) -> Status, Plain;
            143 clSetDefaultDeviceCommandQueue(
                context: Object(O::Context), device: Object(O::Device),
                command_queue: Object(O::Queue)
            ) -> Status, Plain;
            144 clSetProgramReleaseCallback(
                program: Object(O::Program), pfn_notify: Address, user_data: Address
            ) -> Status, Plain;
            145 clSetProgramSpecializationConstant(
                program: Object(O::Program), spec_id: Uint, spec_size: Length, spec_value: Value
            ) -> Status, Plain;
            146 clCreateBufferWithProperties(
                context: Object(O::Context), properties: Properties, flags: Flags(G::Mem),
                size: Size, host_ptr: Address, errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            147 clCreateImageWithProperties(
                context: Object(O::Context), properties: Properties, flags: Flags(G::Mem),
                image_format: ImageFormat, image_desc: ImageDescription, host_ptr: Address,
                errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            148 clSetContextDestructorCallback(
                context: Object(O::Context), pfn_notify: Address, user_data: Address
            ) -> Status, Plain;
            160 clCreateCommandQueueWithPropertiesKHR(
                context: Object(O::Context), device: Object(O::Device), properties: Properties,
                errcode_ret: OutError
            ) -> New(O::Queue), CreateQueue;
            161 clCreateProgramWithILKHR(
                context: Object(O::Context), il: Address, length: Size, errcode_ret: OutError
            ) -> New(O::Program), Plain;
            162 clCreateBufferWithPropertiesINTEL(
                context: Object(O::Context), properties: Properties, flags: Flags(G::Mem),
                size: Size, host_ptr: Address, errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            163 clCreateBufferNV(
                context: Object(O::Context), flags: Flags(G::Mem), flags_nv: Size, size: Size,
                host_ptr: Address, errcode_ret: OutError
            ) -> New(O::Mem), Plain;
            164 clEnqueueCommandBufferKHR(
                num_queues: Count, queues: Objects(O::Queue), command_buffer: Address,
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::CommandBuffer);
            165 clEnqueueMigrateMemObjectEXT(
                command_queue: Object(O::Queue), num_mem_objects: Count,
                mem_objects: Objects(O::Mem), flags: Flags(G::Migration),
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Migrate);
            166 clEnqueueAcquireExternalMemObjectsKHR(
                command_queue: Object(O::Queue), num_mem_objects: Count,
                mem_objects: Objects(O::Mem), num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Acquire);
            167 clEnqueueReleaseExternalMemObjectsKHR(
                command_queue: Object(O::Queue), num_mem_objects: Count,
                mem_objects: Objects(O::Mem), num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Release);
            168 clEnqueueWaitSemaphoresKHR(
                command_queue: Object(O::Queue), num_sema_objects: Count, sema_objects: Address,
                sema_payload_list: Address, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Other);
            169 clEnqueueSignalSemaphoresKHR(
                command_queue: Object(O::Queue), num_sema_objects: Count, sema_objects: Address,
                sema_payload_list: Address, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Other);
            170 clHostMemAllocINTEL(
                context: Object(O::Context), properties: Properties, size: Size, alignment: Uint,
                errcode_ret: OutError
            ) -> Pointer, Allocate { on_device: false };
            171 clDeviceMemAllocINTEL(
                context: Object(O::Context), device: Object(O::Device), properties: Properties,
                size: Size, alignment: Uint, errcode_ret: OutError
            ) -> Pointer, Allocate { on_device: true };
            172 clSharedMemAllocINTEL(
                context: Object(O::Context), device: Object(O::Device), properties: Properties,
                size: Size, alignment: Uint, errcode_ret: OutError
            ) -> Pointer, Allocate { on_device: true };
            173 clMemFreeINTEL(context: Object(O::Context), ptr: Address) -> Status, Free;
            174 clMemBlockingFreeINTEL(context: Object(O::Context), ptr: Address) -> Status, Free;
            175 clSetKernelArgMemPointerINTEL(
                kernel: Object(O::Kernel), arg_index: Uint, arg_value: Address
            ) -> Status, Plain;
            176 clEnqueueMemFillINTEL(
                command_queue: Object(O::Queue), dst_ptr: Address, pattern: Address,
                pattern_size: Size, size: Size, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Fill);
            177 clEnqueueMemcpyINTEL(
                command_queue: Object(O::Queue), blocking: Blocking, dst_ptr: Address,
                src_ptr: Address, size: Size, num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Memcpy);
            178 clEnqueueMemAdviseINTEL(
                command_queue: Object(O::Queue), ptr: Address, size: Size, advice: Uint,
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Other);
            179 clEnqueueMigrateMemINTEL(
                command_queue: Object(O::Queue), ptr: Address, size: Size,
                flags: Flags(G::Migration), num_events_in_wait_list: Count,
                event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Migrate);
            180 clEnqueueMemsetINTEL(
                command_queue: Object(O::Queue), dst_ptr: Address, value: Int, size: Size,
                num_events_in_wait_list: Count, event_wait_list: WaitList, event: OutEvent
            ) -> Status, Enqueue(Op::Fill);
        }
    };
}
