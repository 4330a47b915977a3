package admin

// The cookie that holds a browser's device token. See internal/auth/operator/device.go.

import (
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/auth/operator"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

const deviceLifetime = 365 * 24 * time.Hour

// deviceCookie has the operator's id in its name, so that several operators can share a browser.
func deviceCookie(id uuid.UUID) string { return "counterfoil_device_" + id.String() }

func browserOf(c *fiber.Ctx) operator.Browser {
	return operator.Browser{
		Network:     verification.Network(web.Caller(c).Client),
		DeviceToken: func(id uuid.UUID) string { return c.Cookies(deviceCookie(id)) },
	}
}

// rememberDevice sets a cookie apart from the session's, so that it outlasts signing out.
func (con *Console) rememberDevice(c *fiber.Ctx, o operator.Operator) {
	con.setCookie(c, deviceCookie(o.ID), con.passwords.NewDeviceToken(o), overviewPath, deviceLifetime)
}
