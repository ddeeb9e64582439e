package ast

import "strings"

// This file holds the statements about roles and privileges. In them the role "" is the current one.

// DefineRole is CREATE ROLE, or without Create ALTER ROLE. What is nil stays as it is, and an empty password removes
// it.
type DefineRole struct {
	Name             string
	Create           bool
	Login, Superuser *bool
	Password         *string
	// ConnectionLimit is -1 for none.
	ConnectionLimit *int32
	MemberOf        []string
	// Set changes a default of the role's sessions.
	Set *Set
}

// DropRole removes roles.
type DropRole struct {
	Names    []string
	IfExists bool
}

// Membership grants roles to others, or revokes them.
type Membership struct {
	Roles, Members []string
	Revoke         bool
}

// Grant is GRANT or REVOKE on objects of a kind: "table", "schema" or "database". With no Privileges it means all.
type Grant struct {
	Kind       string
	Names      []Name
	Privileges []Privilege
	Roles      []string
	Revoke     bool
	// With Present the names are schemas, and stand for all that are in them; with Future, for all that will be.
	Present, Future bool
}

// Privilege is on some columns, or with none on a whole object. With no Name it means all.
type Privilege struct {
	Name    string
	Columns []string
}

// SetOwner is ALTER … OWNER TO.
type SetOwner struct {
	Kind  string
	Name  Name
	Owner string
}

func (s *DefineRole) Command() string {
	if s.Create {
		return "CREATE ROLE"
	}
	return "ALTER ROLE"
}
func (*DropRole) Command() string     { return "DROP ROLE" }
func (s *Membership) Command() string { return grantOrRevoke(s.Revoke) + " ROLE" }
func (s *SetOwner) Command() string   { return "ALTER " + strings.ToUpper(s.Kind) }

func (s *Grant) Command() string {
	if s.Future {
		return "ALTER DEFAULT PRIVILEGES"
	}
	return grantOrRevoke(s.Revoke)
}

func grantOrRevoke(revoke bool) string {
	if revoke {
		return "REVOKE"
	}
	return "GRANT"
}

func (*DefineRole) statement() {}
func (*DropRole) statement()   {}
func (*Membership) statement() {}
func (*Grant) statement()      {}
func (*SetOwner) statement()   {}
