! Tephrite for Fortran 2018. Compile this file with your program: docs/c.md is the manual.
!
! Every subroutine takes the context first and an optional `stat` last. Without `stat`, a failure stops the program.
module tephrite
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: tephrite_success = 0, tephrite_invalid_argument, tephrite_singular
    enumerator :: tephrite_not_positive_definite, tephrite_out_of_memory, tephrite_no_device, tephrite_unsupported
    enumerator :: tephrite_device_failure, tephrite_cancelled, tephrite_partly_overwritten, tephrite_internal_error
    enumerator :: tephrite_rank_deficient, tephrite_ill_conditioned, tephrite_overflow
  end enum

  enum, bind(c)
    enumerator :: tephrite_placement_auto = 0, tephrite_placement_host, tephrite_placement_device
  end enum

  enum, bind(c)
    enumerator :: tephrite_route_slow_progress = -3, tephrite_route_factorization_failed, tephrite_route_out_of_range
    enumerator :: tephrite_route_refinement, tephrite_route_gmres
  end enum

  ! The C API's context, and its cl_command_queue.
  type :: tephrite_context
    type(c_ptr) :: handle = c_null_ptr, queue = c_null_ptr
  end type

  ! A place in device memory: a cl_mem, and a number of elements from its start. `p + k` lies k elements further on.
  type :: tephrite_pointer
    type(c_ptr) :: memory = c_null_ptr
    integer(c_size_t) :: offset = 0
  end type

  interface operator(+)
    module procedure advanced_32, advanced_64
  end interface

  ! tephrite_alloc(cx, p, count, mold) allocates `count` elements of the type and kind of the scalar `mold`.
  interface tephrite_alloc
    module procedure alloc_32, alloc_64
  end interface

  abstract interface
    ! Hears the fraction that is done, on any thread, and returns 0 to go on.
    integer(c_int) function tephrite_progress(fraction, user) bind(c)
      import
      real(c_double), value :: fraction
      type(c_ptr), value :: user
    end function
  end interface

  integer(c_int), parameter, private :: column_major = 102, clblas_column_major = 1
  private :: advanced_32, advanced_64, alloc_32, alloc_64, opened, bytes_or_zero, text_at, flag, letter, report

contains

  ! `device` is 'host', an index or part of a name. `memory_cap` is in bytes.
  subroutine tephrite_create(cx, device, require_opencl, memory_cap, stat)
    type(tephrite_context), intent(out) :: cx
    character(*), intent(in), optional :: device
    logical, intent(in), optional :: require_opencl
    integer(c_int64_t), intent(in), optional :: memory_cap
    integer, intent(out), optional :: stat
    character(:, c_char), allocatable :: name
    integer(c_int) :: flags
    interface
      integer(c_int) function in_c(handle, device, flags, memory_cap) bind(c, name='tephrite_create')
        import
        type(c_ptr), intent(out) :: handle
        character(kind=c_char), intent(in) :: device(*)
        integer(c_int), value :: flags
        integer(c_int64_t), value :: memory_cap
      end function
    end interface
    name = c_null_char
    if (present(device)) name = trim(device) // c_null_char
    flags = 0
    if (present(require_opencl)) flags = merge(1_c_int, 0_c_int, require_opencl)
    call report(in_c(cx%handle, name, flags, bytes_or_zero(memory_cap)), 'tephrite_create', stat)
    call opened(cx)
  end subroutine

  ! Works in your own cl_command_queue.
  subroutine tephrite_create_on_queue(cx, queue, memory_cap, stat)
    type(tephrite_context), intent(out) :: cx
    type(c_ptr), intent(in) :: queue
    integer(c_int64_t), intent(in), optional :: memory_cap
    integer, intent(out), optional :: stat
    interface
      integer(c_int) function in_c(handle, queue, flags, memory_cap) bind(c, name='tephrite_create_on_queue')
        import
        type(c_ptr), intent(out) :: handle
        type(c_ptr), value :: queue
        integer(c_int), value :: flags
        integer(c_int64_t), value :: memory_cap
      end function
    end interface
    call report(in_c(cx%handle, queue, 0_c_int, bytes_or_zero(memory_cap)), 'tephrite_create_on_queue', stat)
    call opened(cx)
  end subroutine

  subroutine tephrite_destroy(cx, stat)
    type(tephrite_context), intent(inout) :: cx
    integer, intent(out), optional :: stat
    interface
      integer(c_int) function in_c(handle) bind(c, name='tephrite_destroy')
        import
        type(c_ptr), value :: handle
      end function
    end interface
    call report(in_c(cx%handle), 'tephrite_destroy', stat)
    cx = tephrite_context()
  end subroutine

  subroutine tephrite_finish(cx, stat)
    type(tephrite_context), intent(in) :: cx
    integer, intent(out), optional :: stat
    interface
      integer(c_int) function in_c(handle) bind(c, name='tephrite_finish')
        import
        type(c_ptr), value :: handle
      end function
    end interface
    call report(in_c(cx%handle), 'tephrite_finish', stat)
  end subroutine

  subroutine tephrite_set_placement(cx, placement, stat)
    type(tephrite_context), intent(in) :: cx
    integer(c_int), intent(in) :: placement
    integer, intent(out), optional :: stat
    interface
      integer(c_int) function in_c(handle, placement) bind(c, name='tephrite_set_placement')
        import
        type(c_ptr), value :: handle
        integer(c_int), value :: placement
      end function
    end interface
    call report(in_c(cx%handle, placement), 'tephrite_set_placement', stat)
  end subroutine

  ! 0 leaves the choice to Tephrite.
  subroutine tephrite_set_block_size(cx, width, stat)
    type(tephrite_context), intent(in) :: cx
    integer, intent(in) :: width
    integer, intent(out), optional :: stat
    interface
      integer(c_int) function in_c(handle, width) bind(c, name='tephrite_set_block_size')
        import
        type(c_ptr), value :: handle
        integer(c_size_t), value :: width
      end function
    end interface
    call report(in_c(cx%handle, int(width, c_size_t)), 'tephrite_set_block_size', stat)
  end subroutine

  ! A negative value restores the default.
  subroutine tephrite_set_rank_tolerance(cx, tolerance, stat)
    type(tephrite_context), intent(in) :: cx
    real(c_double), intent(in) :: tolerance
    integer, intent(out), optional :: stat
    interface
      integer(c_int) function in_c(handle, tolerance) bind(c, name='tephrite_set_rank_tolerance')
        import
        type(c_ptr), value :: handle
        real(c_double), value :: tolerance
      end function
    end interface
    call report(in_c(cx%handle, tolerance), 'tephrite_set_rank_tolerance', stat)
  end subroutine

  ! Without `progress`, removes the function that was set.
  subroutine tephrite_set_progress(cx, progress, user, stat)
    type(tephrite_context), intent(in) :: cx
    procedure(tephrite_progress), optional :: progress
    type(c_ptr), intent(in), optional :: user
    integer, intent(out), optional :: stat
    type(c_funptr) :: address
    type(c_ptr) :: argument
    interface
      integer(c_int) function in_c(handle, progress, user) bind(c, name='tephrite_set_progress')
        import
        type(c_ptr), value :: handle, user
        type(c_funptr), value :: progress
      end function
    end interface
    address = c_null_funptr
    if (present(progress)) address = c_funloc(progress)
    argument = c_null_ptr
    if (present(user)) argument = user
    call report(in_c(cx%handle, address, argument), 'tephrite_set_progress', stat)
  end subroutine

  subroutine alloc_64(cx, p, count, mold, stat)
    type(tephrite_context), intent(in) :: cx
    type(tephrite_pointer), intent(out) :: p
    integer(c_int64_t), intent(in) :: count
    class(*), intent(in) :: mold
    integer, intent(out), optional :: stat
    integer(c_size_t) :: element_size, bytes
    interface
      integer(c_int) function in_c(handle, bytes, memory) bind(c, name='tephrite_alloc')
        import
        type(c_ptr), value :: handle
        integer(c_size_t), value :: bytes
        type(c_ptr), intent(out) :: memory
      end function
    end interface
    element_size = storage_size(mold) / 8
    ! A count that is absurd in either direction must not wrap round to a size that can be had.
    bytes = max(-1_c_size_t, min(int(count, c_size_t), huge(bytes) / element_size)) * element_size
    call report(in_c(cx%handle, bytes, p%memory), 'tephrite_alloc', stat)
  end subroutine

  subroutine alloc_32(cx, p, count, mold, stat)
    type(tephrite_context), intent(in) :: cx
    type(tephrite_pointer), intent(out) :: p
    integer(c_int32_t), intent(in) :: count
    class(*), intent(in) :: mold
    integer, intent(out), optional :: stat
    call alloc_64(cx, p, int(count, c_int64_t), mold, stat)
  end subroutine

  subroutine tephrite_free(cx, p, stat)
    type(tephrite_context), intent(in) :: cx
    type(tephrite_pointer), intent(inout) :: p
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    interface
      integer(c_int) function in_c(handle, memory) bind(c, name='tephrite_free')
        import
        type(c_ptr), value :: handle, memory
      end function
    end interface
    status = in_c(cx%handle, p%memory)
    if (status == tephrite_success) p = tephrite_pointer()
    call report(status, 'tephrite_free', stat)
  end subroutine

  function tephrite_device_name(cx) result(name)
    type(tephrite_context), intent(in) :: cx
    character(:), allocatable :: name
    interface
      type(c_ptr) function in_c(handle) bind(c, name='tephrite_device_name')
        import
        type(c_ptr), value :: handle
      end function
    end interface
    name = text_at(in_c(cx%handle))
  end function

  integer(c_int64_t) function tephrite_peak_device_bytes(cx)
    type(tephrite_context), intent(in) :: cx
    interface
      integer(c_int64_t) function in_c(handle) bind(c, name='tephrite_peak_device_bytes')
        import
        type(c_ptr), value :: handle
      end function
    end interface
    tephrite_peak_device_bytes = in_c(cx%handle)
  end function

  ! The cause of this thread's latest failure.
  function tephrite_last_error() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function in_c() bind(c, name='tephrite_last_error')
        import
      end function
    end interface
    text = text_at(in_c())
  end function

  ! LAPACK's positive `info` for that failure, or 0.
  integer function tephrite_last_info()
    interface
      integer(c_size_t) function in_c() bind(c, name='tephrite_last_info')
        import
      end function
    end interface
    tephrite_last_info = int(in_c())
  end function

  include 'tephrite-routines.inc'

  elemental type(tephrite_pointer) function advanced_64(p, count)
    type(tephrite_pointer), intent(in) :: p
    integer(c_int64_t), intent(in) :: count
    advanced_64 = tephrite_pointer(p%memory, p%offset + count)
  end function

  elemental type(tephrite_pointer) function advanced_32(p, count)
    type(tephrite_pointer), intent(in) :: p
    integer(c_int32_t), intent(in) :: count
    advanced_32 = advanced_64(p, int(count, c_int64_t))
  end function

  subroutine opened(cx)
    type(tephrite_context), intent(inout) :: cx
    interface
      type(c_ptr) function in_c(handle) bind(c, name='tephrite_cl_queue')
        import
        type(c_ptr), value :: handle
      end function
    end interface
    cx%queue = in_c(cx%handle)
  end subroutine

  integer(c_int64_t) function bytes_or_zero(bytes)
    integer(c_int64_t), intent(in), optional :: bytes
    bytes_or_zero = 0
    if (present(bytes)) bytes_or_zero = bytes
  end function

  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    interface
      integer(c_size_t) function strlen(address) bind(c)
        import
        type(c_ptr), value :: address
      end function
    end interface
    call c_f_pointer(address, letters, [strlen(address)])
    text = transfer(letters, repeat(' ', size(letters)))
  end function

  ! clBLAS's number for a letter of either case, or -1, which it refuses.
  integer(c_int) function flag(given, letters)
    character, intent(in) :: given
    character(*), intent(in) :: letters
    flag = int(index(letters, achar(ibclr(iachar(given), 5))) - 1, c_int)
  end function

  integer(c_signed_char) function letter(given)
    character, intent(in) :: given
    letter = int(iachar(given), c_signed_char)
  end function

  subroutine report(status, routine, stat)
    use, intrinsic :: iso_fortran_env, only: error_unit
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: routine
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = status
    else if (status /= tephrite_success) then
      write (error_unit, '(3a)') routine, ': ', tephrite_last_error()
      error stop 1
    end if
  end subroutine

end module
