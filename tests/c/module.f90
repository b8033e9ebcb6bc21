! The Fortran module: each kind of argument, and both ways of failing.
module watching
  use, intrinsic :: iso_c_binding
  implicit none
contains
  integer(c_int) function cancel(fraction, user) bind(c)
    real(c_double), value :: fraction
    type(c_ptr), value :: user
    real(c_double), pointer :: latest
    call c_f_pointer(user, latest)
    latest = fraction
    cancel = 1
  end function
end module

program module_test
  use tephrite
  use watching
  implicit none
  integer, parameter :: n = 6, dp = c_double
  complex(dp), parameter :: alpha = (0.5_dp, -2), zero = 0
  type(tephrite_context) :: cx, same_queue
  type(tephrite_pointer) :: d_a, d_b, d_x, d_norm, too_much
  complex(dp) :: a(n, n), x(n, 2), b(n, 2), pair(2, 2), sign
  complex(c_float_complex) :: single(2, n)
  real(dp) :: norm(1), value, values(2), large(64, 64)
  real(dp), target :: latest
  integer(c_int) :: pivots(64), route, steps, found
  integer :: i, j, stat

  call tephrite_create(cx, require_opencl=.true., memory_cap=2_c_int64_t**30)
  if (command_argument_count() > 0) call tephrite_zpotrf(cx, 'X', n, a, n)
  call check(tephrite_device_name(cx) /= 'host' .and. len(tephrite_device_name(cx)) > 0, 'the name')

  a = reshape([((cmplx(sin(real(i * j**2)), cos(real(i + 3 * j)), dp), i = 1, n), j = 1, n)], shape(a))
  x = reshape([(cmplx(i, -1, dp), i = 1, 2 * n)], shape(x))
  call tephrite_alloc(cx, d_a, size(a), mold=zero)
  call tephrite_alloc(cx, d_x, 2 * size(x, kind=c_int64_t), mold=zero)
  call tephrite_alloc(cx, d_norm, 1, mold=0.0_dp)
  call check(tephrite_peak_device_bytes(cx) == 16 * (36 + 24) + 8, 'the bytes allocated')
  d_b = d_x + size(x)

  ! The adjoint goes up, and the product takes the adjoint of that.
  call tephrite_zsetmatrix(cx, 'C', n, n, a, n, d_a, n)
  call tephrite_zsetvector(cx, size(x), x, 1, d_x, 1)
  call tephrite_zgemm(cx, 'c', 'N', n, 2, n, alpha, d_a, n, d_x, n, zero, d_b, n)
  call tephrite_zgetmatrix(cx, 'N', n, 2, d_b, n, b, n)
  call check(maxval(abs(b - alpha * matmul(a, x))) < 1e-12_dp, 'zgemm')

  call tephrite_create_on_queue(same_queue, cx%queue)
  call tephrite_zgetrf_device(same_queue, n, n, d_a, n, pivots)
  call tephrite_zgetrs_device(same_queue, 'C', n, 2, d_a, n, pivots, d_b, n)
  call tephrite_destroy(same_queue)
  call tephrite_zgetmatrix(cx, 'N', n, 2, d_b, n, b, n)
  call check(maxval(abs(b - alpha * x)) < 1e-9_dp, 'zgetrs')

  call tephrite_zsetmatrix(cx, 'N', n, n, a, n, d_a, n)
  call tephrite_ztrmm(cx, 'R', 'U', 'N', 'U', n, 2, alpha, d_a, n, d_x, n)
  call tephrite_dznrm2(cx, n, d_norm, d_x + n, 1)
  call tephrite_finish(cx)
  call tephrite_dgetvector(cx, 1, d_norm, 1, norm, 1)
  call check(abs(norm(1) - norm2(abs(alpha * (a(1, 2) * x(:, 1) + x(:, 2))))) < 1e-12_dp, 'ztrmm and dznrm2')

  call tephrite_convert(cx, 'T', n, 2, 'z', x, n, 'c', single, 2)
  call check(maxval(abs(single(2, :) - x(:, 2))) < 1e-6_dp, 'convert')
  call tephrite_zlange(cx, '1', n, n, a, n, value)
  call check(abs(value - maxval(sum(abs(a), dim=1))) < 1e-12_dp, 'zlange')
  call tephrite_zgedet(cx, 1, a, n, [1_c_int], sign, value)
  call check(abs(sign * exp(value) - a(1, 1)) < 1e-12_dp, 'zgedet')

  call tephrite_zgesv_mixed(cx, n, 2, a, n, pivots, matmul(a, x), n, b, n, route, steps)
  call check(maxval(abs(b - x)) < 1e-9_dp .and. route == tephrite_route_refinement .and. steps > 0, 'zgesv_mixed')

  pair = reshape([(3, 0), (0, 1), (7, 7), (3, 0)], shape(pair))
  call tephrite_zheevdx(cx, 'V', 'I', 'L', 2, pair, 2, 0.0_dp, 0.0_dp, 2, 2, found, values)
  call check(found == 1 .and. abs(values(1) - 4) + abs(pair(2, 1) / pair(1, 1) - (0, 1)) < 1e-12_dp, 'zheevdx')
  large(:2, :4) = reshape([2, 1, 7, 2, 4, 0, 7, 4], [2, 4])
  call tephrite_dsygvd(cx, 2, 'N', 'L', 2, large(:, :2), 64, large(:, 3:4), 64, values)
  call check(maxval(abs(values - [4, 12])) < 1e-12_dp, 'dsygvd')

  a(:, 3) = 0
  call tephrite_zgesv(cx, n, 2, a, n, pivots, b, n, stat)
  call check(stat == tephrite_singular .and. tephrite_last_info() == 3, 'a singular matrix')
  call tephrite_zgemv(cx, 'X', n, n, alpha, d_a, n, d_x, 1, zero, d_b, 1, stat)
  call check(stat < 0 .and. index(tephrite_last_error(), 'clblasTranspose') > 0, 'a bad letter')
  call tephrite_alloc(cx, too_much, 2_c_int64_t**60 + 1, mold=zero, stat=stat)
  call check(stat == tephrite_out_of_memory, 'too much memory')
  call tephrite_alloc(cx, too_much, -1, mold=zero, stat=stat)
  call check(stat == tephrite_invalid_argument, 'a negative count')

  call random_number(large)
  call tephrite_set_rank_tolerance(cx, 0.9_dp)
  call tephrite_dgels(cx, 'N', 64, 8, 1, large, 64, large(:, 64), 64, stat)
  call check(stat == tephrite_rank_deficient, 'the rank tolerance')

  call tephrite_set_placement(cx, 3_c_int, stat)
  call check(stat == tephrite_invalid_argument, 'an unknown placement')
  call tephrite_set_placement(cx, tephrite_placement_device)

  latest = -1
  call tephrite_set_block_size(cx, 8)
  call tephrite_set_progress(cx, cancel, c_loc(latest))
  call tephrite_dgetrf(cx, 64, 64, large, 64, pivots, stat)
  call check(stat == tephrite_cancelled .and. latest >= 0, 'cancelling')

  call tephrite_free(cx, d_a)
  call check(.not. c_associated(d_a%memory), 'free')
  call tephrite_destroy(cx)
  call tephrite_create(cx, 'host    ')
  call check(tephrite_device_name(cx) == 'host', 'a padded name')
  call tephrite_destroy(cx)
contains
  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop 'wrong: ' // what
  end subroutine
end program
