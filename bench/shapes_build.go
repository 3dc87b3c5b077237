package main

import (
	"context"
)

func buildShapes() (list []shape) {
	// The radius takes about a thousand products.
	for _, l := range []layout{{1, 37, 10, 3, 1, 1}, {1, 6001, 10, 3, 1, 1}, {1, 601, 601, 3, 1, 1}, {1, 2001, 2001, 3, 1, 1}, {200, 7, 3, 3, 1, 1}} {
		list = append(list, shape{"build/" + l.String(), 1000 * l.runLimit(), func(context.Context) (func() error, error) {
			return func() error { _, err := l.compile(); return err }, nil
		}})
	}
	return list
}
